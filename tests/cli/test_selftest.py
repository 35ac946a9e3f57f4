"""tally selftest passes on right counters, and fails on wrong ones."""
import json

import pytest
from probes import need
from scripted import Kernel
from support import tally

TURNS = 500_000_000
INSTRUCTIONS, BRANCHES = 1, 4


def verdicts(result):
    return {(each["check"], each["source"], each["what"].split(",")[0]): each
            for each in json.loads(result.stdout)["checks"]}


def scripted(instructions=4 * TURNS, branches=TURNS, retiring=400):
    kernel = Kernel("sapphirerapids").count("cpu", INSTRUCTIONS, instructions, type=0)
    kernel.count("cpu", BRANCHES, branches, type=0).count("cpu", 0x400, 1000)
    for config, slots in zip((0x8000, 0x8100, 0x8200, 0x8300), (retiring, 100, 200, 300)):
        kernel.count("cpu", config, slots)
    return kernel


def hardware(kernel, status, source="cpu"):
    found = verdicts(kernel.run("selftest", "--json", "--source", "kernel", status=status))
    return {what if check == "counting" else check.replace("branches", "snapshot"): each["verdict"]
            for (check, pmu, what), each in found.items() if pmu == source}


def test_this_machine(tmp_path):
    result = tally("selftest", "--json")
    report, found = json.loads(result.stdout), verdicts(result)
    assert report["failed"] == 0
    assert found["counting", "kernel", "page faults"]["verdict"] == "pass"
    assert found["sampling", "kernel", "page faults"]["verdict"] == "pass"
    assert all(each["reason"] for each in found.values() if each["verdict"] == "skip")
    assert {check for check, _, _ in found} == {
        "counting", "sampling", "multiplexing", "topdown", "branches"}
    (tmp_path / "machine").write_text(report["machine"])
    tally("explain", "--machine", tmp_path / "machine", "task-clock")


def test_the_software_pmu():
    need("soft")
    rows = [line.split() for line in tally("selftest", "--soft").stdout.splitlines()]
    assert rows[1] == ["pass", "counting", "soft", "instructions", "8000000", "8000000", "0"]
    assert rows[4][:2] + rows[4][-5:] == ["pass", "branches", "32", "32", "0", "0", "wasted"]
    assert rows[-1] == "4 passed, 0 failed, 0 skipped".split()


def test_right_counters_pass():
    assert hardware(scripted(), 0) == {
        "instructions": "pass", "branches": "pass", "sampling": "skip", "multiplexing": "pass",
        "topdown": "pass", "snapshot": "skip"}


@pytest.mark.parametrize("fault, failures", [
    ({"instructions": 4 * TURNS * 102 // 100}, {"instructions"}),
    ({"instructions": 0}, {"instructions", "multiplexing"}),
    ({"instructions": 4 * TURNS * 9 // 10}, {"instructions", "multiplexing"}),
    ({"branches": 2 * TURNS}, {"branches"}),
    ({"retiring": 350}, {"topdown"}),
])
def test_a_wrong_counter_fails(fault, failures):
    found = hardware(scripted(**fault), 1)
    assert {what for what, verdict in found.items() if verdict == "fail"} == failures


def test_each_kind_of_core_is_tested():
    kernel = Kernel("alderlake")
    for pmu, branches in (("cpu_core", TURNS), ("cpu_atom", TURNS // 2)):
        kernel.pmu(pmu, percent=100, counters=16).count(pmu, BRANCHES, branches, type=0)
    found = verdicts(kernel.run("selftest", "--json", "--source", "kernel", status=1))
    assert found["counting", "cpu_core", "branches"]["verdict"] == "pass"
    assert found["counting", "cpu_atom", "branches"]["verdict"] == "fail"
    assert "counter to themselves" in found["multiplexing", "cpu_core", "worst of 12 estimates"]["reason"]
