"""Counting against a real PMU driver, with six general counters and one instruction a nanosecond."""
import json

import pytest

from guest import boot

ROUNDS = 200_000_000


def events(number, modifiers="u"):
    return ",".join([f"instructions:{modifiers}"] * number)


def stat(spec, rounds=ROUNDS):
    return f"tally stat -j -e '{spec}' known_loop {rounds}"


@pytest.fixture(scope="module")
def results():
    return boot({
        # Counts are compared exactly, and at 1 in 200 random addresses the program runs 2 more.
        "fixed addresses": "sysctl -qw kernel.randomize_va_space=0",
        "short": stat("instructions:u", 1_000_000),
        "long": stat("instructions:u", 9_000_000),
        "perf short": "perf stat -x, -e instructions:u known_loop 1000000",
        "perf long": "perf stat -x, -e instructions:u known_loop 9000000",
        "multiplexed": stat(events(12)),
        "oversized": stat(f"{{{events(9)}}}", 1_000_000),
        "unschedulable": f"tally stat -j -a -e '{{{events(7)}}}' true",
        "weak": stat(f"{{{events(9)}}}:W"),
        "weak seven": f"tally stat -j -a -e '{{{events(7)}}}:W' known_loop {ROUNDS}",
        "pinned": stat(events(7, "uD"), 1_000_000),
        "refused member": stat("{branches:u,instructions:u}", 1_000_000),
        "system calls": "known_loop 1000000 instructions:u",
        "user reads": "sysctl -qw kernel.perf_user_access=1 && "
                      "known_loop 1000000 '{instructions:u,cycles:u}'",
        "soft": "tally stat --soft true",
        "paranoid": "echo 'user:x:1000:1000::/:/bin/sh' > /tmp/passwd; mkdir -p /etc; cp /tmp/passwd /etc;"
                    "su user -c '/test/tally stat true'",
    }, with_perf=True)


def rows(result):
    return [json.loads(line) for line in result.expect().stderr.splitlines()]


def counts(result):
    return [row["counter-value"] if row["counter-value"][0] == "<" else float(row["counter-value"])
            for row in rows(result)]


def test_instructions_are_exact(results):
    assert counts(results["long"])[0] - counts(results["short"])[0] == 2 * 8_000_000


def test_agrees_with_perf(results):
    """perf adds to the program's environment, so only differences can be compared."""
    short, long = (int(results[f"perf {name}"].stderr.split(",")[0]) for name in ("short", "long"))
    assert counts(results["long"])[0] - counts(results["short"])[0] == long - short


def test_twelve_multiplexed_events_are_within_one_percent(results):
    assert counts(results["multiplexed"]) == [pytest.approx(2 * ROUNDS, rel=0.01)] * 12
    assert all(30 < row["pcnt-running"] < 70 for row in rows(results["multiplexed"]))


def test_an_oversized_group_says_so(results):
    assert counts(results["oversized"]) == counts(results["short"]) * 6 + ["<not counted>"] * 3
    assert "too large" in rows(results["oversized"])[-1]["note"]
    assert {row["note"] for row in rows(results["unschedulable"])} == {"the event got no counter"}


@pytest.mark.parametrize("name, size", [("weak", 9), ("weak seven", 7)])
def test_a_weak_group_is_split(results, name, size):
    assert counts(results[name]) == [pytest.approx(2 * ROUNDS, rel=0.01)] * size


def test_pinned_events_run_all_the_time_or_say_why_not(results):
    assert counts(results["pinned"]) == counts(results["short"]) * 6 + ["<not counted>"]
    assert "pinned" in rows(results["pinned"])[-1]["note"]


def test_a_refused_leader_leaves_its_group_counting(results):
    assert counts(results["refused member"]) == ["<not supported>", *counts(results["short"])]


@pytest.mark.parametrize("name, reads", [("system calls", 2), ("user reads", 0)])
def test_the_library_reads_in_user_space_where_it_may(results, name, reads):
    count, calls, nanoseconds = map(int, results[name].expect().stdout.split())
    assert calls == reads
    assert 2_000_000 < count < 2_001_000
    assert nanoseconds == pytest.approx(2_000_000, rel=0.1)


def test_the_software_pmu_names_its_architecture(results):
    assert "x86-64" in results["soft"].expect(125).stderr


def test_paranoid_three_is_named(results):
    assert "perf_event_paranoid is 3" in results["paranoid"].expect(125).stderr
