"""Other people's recordings, against the totals that perf gave for them."""
import json
import re
from collections import Counter

import pytest

from perfdata import info, perf, report, script
from support import SHARED, need_shared, tally

LIST = SHARED / "perfdata" / "expected.jsonl"
EXPECTED = [json.loads(line) for line in LIST.read_text().splitlines()] if LIST.exists() else []


def files_with(wanted):
    cases = [pytest.param(entry, id=entry["file"]) for entry in EXPECTED if wanted(entry)]
    absent = pytest.param(None, marks=pytest.mark.skip(reason="../shared/perfdata is absent"))
    return pytest.mark.parametrize("expected", cases or [absent])


def path_of(expected):
    return need_shared(f"perfdata/{expected['file']}")


@files_with(lambda entry: True)
def test_totals(expected):
    facts = info(path_of(expected))
    keys = ("samples", "events", "lost", "branch_entries")
    assert {key: facts[key] for key in keys} == {key: expected[key] for key in keys}
    assert facts["complete"]
    piped = tally("info", "--json", "-i", "-", input=path_of(expected).read_bytes(), text=False)
    assert json.loads(piped.stdout) == facts | {"file": "standard input"}


@files_with(lambda entry: True)
def test_report_and_script_have_the_top_command_and_object(expected):
    for key in ("comm", "dso"):
        samples = Counter()
        for event in report(path_of(expected), "--sort", key):
            samples.update({row[key]: row["samples"] for row in event["rows"]})
        assert samples.total() == sum(event["samples"] for event in expected["events"])
        if top := expected.get(f"top_{key}"):
            assert samples.most_common(1) == [(top[key], top["samples"])]
    comms = Counter(line.strip() for line in script(path_of(expected), "-F", "comm").splitlines())
    if top := expected.get("top_comm"):
        assert comms.most_common(1) == [(top["comm"], top["samples"])]


@files_with(lambda entry: entry["branch_entries"])
def test_branches(expected):
    (event,) = report(path_of(expected), "-b")
    assert event["count"] == expected["branch_entries"] - expected["empty_branch_entries"]
    top = expected.get("top_branches", [])
    commonest = sorted(event["branches"], key=lambda row: (-row["count"], int(row["from"], 16)))
    assert [{key: row[key] for key in top[0]} for row in commonest[:len(top)]] == top
    shares = [row["percent"] for row in event["branches"]]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(100 if shares else 0)
    assert len(script(path_of(expected), "-F", "brstack").split()) == expected["branch_entries"]


# Where perf 6.1 is no reference: it cannot read these files, or prints what they do not hold.
UNLIKE_PERF = {
    "pipe-zstd2-6.16.perf.data": "it lacks the newer compressed record",
    "lbr-callstack.perf.data": "it ends a chain with a stale branch when the branch stack is empty",
    "zstd-sched-switch.perf.data": "it drops the sampled address when it cannot unwind from there",
}


@files_with(lambda entry: "6.1" in entry["perf"] and entry["file"] not in UNLIKE_PERF)
def test_script_prints_what_perf_prints(expected, tmp_path):
    variants = [["--show-mmap-events", "--show-task-events", "--show-switch-events"]]
    if expected["branch_entries"]:
        variants += [["-F", "pid,ip,brstack"]]
    # perf 3.8 recorded a kernel map that covers user space, and perf gives it the user's branches.
    if expected["branch_entries"] and "-3.8." not in expected["file"]:
        variants += [["-F", "brstacksym,dso"], ["-F", "brstackoff"]]
    for variant in variants:
        arguments = ["--symfs", tmp_path, "--no-itrace", *variant]
        theirs = perf("script", "-f", "-i", path_of(expected), *arguments).stdout
        # On a hybrid, perf has a column for a CPU that was not recorded.
        assert script(path_of(expected), *arguments).splitlines() == theirs.replace("[-01] ", "").splitlines()


def test_branch_record_gives_the_call_chain(tmp_path):
    path = need_shared("perfdata/lbr-callstack.perf.data")

    def user_frames(text):  # an empty branch stack leaves one frame, which perf gets wrong
        chains = [re.findall(r"([0-9a-f]+) \(/home", sample) for sample in text.split("\n\n")]
        return [chain for chain in chains if len(chain) > 1]

    theirs = user_frames(perf("script", "-f", "-i", path, "-F", "ip,dso", "--symfs", tmp_path).stdout)
    assert sum(len(chain) - 1 for chain in theirs) == 69  # the branch entries of the file
    assert user_frames(script(path, "-F", "ip,dso")) == theirs


def test_payloads_of_a_newer_perf():
    lines = script(need_shared("perfdata/tracepoints.perf.data"), "-F", "event,trace").splitlines()
    assert sum(bool(re.search(r"sched_switch: prev_comm=.* ==> next_comm=", line)) for line in lines) == 285
    assert sum("_L5K0: eventheader_flags=" in line and line.endswith("level=5") for line in lines) == 245
