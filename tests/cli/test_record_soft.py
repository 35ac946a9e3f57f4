"""tally record on the software PMU, as perf reads it."""
import re
from collections import Counter

import pytest

from sampling import (HOT_SPOTS, info, need_kernel_sampling, perf_chains, perf_rows, perf_script,
                      perf_symbols,
                      record)
from soft_support import needs_translator
from support import need_program, run

pytestmark = needs_translator

# 3 million turns in heavy() and 1 million in light(), each of two instructions.
SPLIT = (HOT_SPOTS, "split", 1_000_000)


def branches(path):
    """Each entry of every branch stack, as (from, to, type) without offsets."""
    entries = [entry.split("/") for entry in perf_script(path, "brstacksym").split()]
    return [(entry[0].split("+")[0], entry[1].split("+")[0], entry[6]) for entry in entries]


@pytest.mark.parametrize("event, each_turn", [("instructions", 2), ("branches:u", 1)])
def test_samples_fall_in_the_program_s_own_code(tmp_path, event, each_turn):
    path, claimed, result = record(tmp_path, "--soft", "-e", event, "-c", 1000, *SPLIT)
    symbols = perf_symbols(path)
    assert symbols["heavy"] == pytest.approx(3000 * each_turn, abs=5)
    assert symbols["light"] == pytest.approx(1000 * each_turn, abs=5)
    assert claimed == symbols.total() == info(path)["samples"] and "software PMU" in result.stderr
    assert not any("tally-soft" in dso or "unknown" in dso for _, dso in perf_rows(path, "ip,dso"))


def test_periods_add_up_at_a_frequency(tmp_path):
    path, _, _ = record(tmp_path, "--soft", HOT_SPOTS, "loop", 100_000_000)
    assert sum(int(row[0]) for row in perf_rows(path, "period")) == pytest.approx(200_000_000, rel=0.05)


@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_call_chains_are_the_program_s_own(tmp_path, mode):
    path, _, _ = record(tmp_path, "--soft", "-c", 100_003, "--call-graph", mode, *SPLIT)
    chains = Counter(tuple(chain[:3]) for chain in perf_chains(path))
    assert chains["heavy", "outer", "main"] == pytest.approx(60, abs=3)


def test_leader_sampling_over_threads(tmp_path):
    path, _, _ = record(tmp_path, "--soft", "-e", "{instructions,branches}:S", "-c", 10000,
                        HOT_SPOTS, "threads", 1_000_000)
    totals = Counter()
    for period, event in perf_rows(path, "period,event"):
        totals[event] += int(period)
    assert totals == {"instructions:": pytest.approx(16_000_000, rel=0.02),
                      "branches:": pytest.approx(8_000_000, rel=0.02)}


def test_branch_stacks(tmp_path):
    path, claimed, _ = record(tmp_path, "--soft", "-b", "-c", 1009, *SPLIT)
    found = Counter(entry[:2] for entry in branches(path))
    assert found["heavy", "heavy"] / found["light", "light"] == pytest.approx(3, rel=0.02)
    assert found.total() == info(path)["branch_entries"] == pytest.approx(32 * claimed, abs=64)


@pytest.mark.parametrize("kinds, types, example", [
    ("any_call", {"CALL", "IND_CALL"}, ("outer", "heavy", "CALL")),
    ("call", {"CALL"}, ("outer", "light", "CALL")),
    ("any_ret", {"RET"}, ("heavy", "outer", "RET")),
    ("ind_call", {"IND_CALL"}, None),
    ("cond,u,k", {"COND"}, ("heavy", "heavy", "COND")),
])
def test_branch_filters(tmp_path, kinds, types, example):
    path, _, _ = record(tmp_path, "--soft", "-j", f"{kinds},save_type", "-c", 97, HOT_SPOTS, "split", 1000)
    found = set(branches(path))
    assert {entry[2] for entry in found} == types and (not example or example in found)


def test_branch_stacks_need_no_flag_without_a_branch_record(tmp_path):
    has_hardware = not run(need_program("perf"), "record", "-b", "-e", "cycles:u", "-o", tmp_path / "probe",
                           "true",
                           status=None).returncode
    path, _, result = record(tmp_path, "-b", "-e", "cycles:u", *SPLIT)
    assert ("heavy", "heavy") in {entry[:2] for entry in branches(path)}
    assert has_hardware != bool(re.search("no cycles: falling back", result.stderr))


def test_the_kernel_s_events_never_show_the_code_cache(tmp_path):
    need_kernel_sampling()
    path, _, result = record(tmp_path, "--soft", "-g", "-e", "instructions,page-faults:u", "-c", 1000,
                             HOT_SPOTS, "faults", 20000)
    assert {row[1] for row in perf_rows(path, "event,ip") if row[0] == "page-faults:u:"} == {"0"}
    assert "translator" in result.stderr


def test_the_kernel_s_events_alone_run_natively(tmp_path):
    need_kernel_sampling()
    path, _, _ = record(tmp_path, "--soft", "-e", "page-faults:u", "-c", 1, HOT_SPOTS, "faults", 100)
    assert perf_symbols(path)["touch"] == 100


@pytest.mark.parametrize("command, status", [(("sh", "-c", "kill -KILL $$"), 137), (("./absent",), 127)])
def test_the_command_s_status_is_passed_on(tmp_path, command, status):
    path, _, _ = record(tmp_path, "--soft", *command, status=status)
    assert path.exists() == (status != 127)
