"""What takes changing a kernel's settings, or attaching to all of its tasks."""
import json

import pytest

from guest import boot

CGROUPS = ("mount -t cgroup2 none /sys/fs/cgroup && mkdir /sys/fs/cgroup/busy /sys/fs/cgroup/busy-not && "
           "echo +pids > /sys/fs/cgroup/cgroup.subtree_control")
IN_BUSY = "echo $$ > /sys/fs/cgroup/busy/cgroup.procs; exec known_loop 10000000"
UNPLUG = "taskset 2 sync; taskset 1 sh -c 'echo 0 > /sys/devices/system/cpu/cpu1/online; sync; sync'"


@pytest.fixture(scope="module")
def results():
    in_each_cgroup = "tally stat -j -a -e instructions:u --for-each-cgroup '^busy'"
    return boot({
        "cgroups": f"{CGROUPS} && {in_each_cgroup} sh -c '{IN_BUSY}'",
        "every thread": "tally stat -j -a --per-thread -e cs sleep 1",
        "offline": f'tally stat -j -a -A -e "{{page-faults,syscalls:sys_enter_sync}}" sh -c "{UNPLUG}"',
    }, env={"GUEST_CPUS": "2"})


def rows(result):
    return [json.loads(line) for line in result.expect().stderr.splitlines()]


def test_each_cgroup_gets_its_own_count(results):
    counts = {row["cgroup"]: float(row["counter-value"]) for row in rows(results["cgroups"])}
    assert counts["busy"] >= 20_000_000 and counts["busy-not"] == 0 and len(counts) == 2


def test_every_thread_of_the_system(results):
    counts = {row["thread"]: float(row["counter-value"]) for row in rows(results["every thread"])}
    assert "kthreadd-2" in counts
    assert [count > 0 for name, count in counts.items() if name.startswith("sleep-")] == [True]


def test_a_cpu_that_goes_offline_keeps_its_counts_and_says_so(results):
    syncs = {row["cpu"]: row for row in rows(results["offline"]) if "sync" in row["event"]}
    assert float(syncs["0"]["counter-value"]) == 2 and "note" not in syncs["0"]
    assert float(syncs["1"]["counter-value"]) == 1 and "offline" in syncs["1"]["note"]
