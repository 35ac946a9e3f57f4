"""The events that keep the last branch record running, as the scripted kernel sees them."""
import errno

import pytest

from probes import need
from scripted import Kernel
from support import machine

# From linux/perf_event.h.
TYPE_HARDWARE, CPU_CYCLES, SAMPLE_BRANCH_STACK = 0, 0, 1 << 11
BRANCH_USER, BRANCH_KERNEL, BRANCH_ANY = 1 << 0, 1 << 1, 1 << 3


def watch(kernel, *trigger, status=None):
    if "kernel:" in trigger[-1]:
        need("kallsyms")
    return kernel.run("branches", "--source", "kernel", *trigger, "true", status=status).stderr


@pytest.mark.parametrize("trigger, levels", [
    (["--at", "kernel:vfs_read%return"], BRANCH_KERNEL | BRANCH_USER),
    (["--at", "exit"], BRANCH_USER),
    (["--on-crash"], BRANCH_USER),
])
def test_cycles_on_every_cpu(tmp_path, trigger, levels):
    kernel = Kernel("cascadelake", tmp_path / "log")
    watch(kernel, *trigger)
    assert sum(1 << event["cpu"] for event in kernel.opens()) == kernel.pmus["cpu"]["cpus"]
    for event in kernel.opens():
        assert (event["type"], event["config"], event["pid"]) == (TYPE_HARDWARE, CPU_CYCLES, -1)
        assert event["sample_type"] == SAMPLE_BRANCH_STACK and event["result"] >= 0
        assert event["branch_sample_type"] == levels | BRANCH_ANY


def test_each_kind_of_core_on_its_own_cpus(tmp_path):
    kernel = Kernel("alderlake", tmp_path / "log")
    watch(kernel, "--on-crash")
    assert sorted((event["cpu"], event["type"], event["config"]) for event in kernel.opens()) == [
        (cpu, TYPE_HARDWARE, (4 if cpu < 8 else 8) << 32 | CPU_CYCLES) for cpu in range(12)]


def test_an_offline_cpu_is_left_out(tmp_path):
    snapshot, files = tmp_path / "machine", machine("alderlake").read_text()
    snapshot.write_text(files.replace("cpu/online\t0-11", "cpu/online\t0-2,9"))
    kernel = Kernel(snapshot, tmp_path / "log")
    watch(kernel, "--on-crash")
    assert sorted(event["cpu"] for event in kernel.opens()) == [0, 1, 2, 9]


@pytest.mark.parametrize("settings, words", [
    ({"refusal": errno.EOPNOTSUPP}, "this CPU has no last branch record"),
    ({"refusal": errno.EBUSY}, "another program has the PMU"),
    ({"refusal": errno.EACCES}, "forbids"),
    ({"refusal": errno.EMFILE}, "too many open files"),
    ({"held": 8}, "no counter free"),
])
def test_each_refusal_has_a_cause_and_a_remedy(settings, words):
    cause, remedy = watch(Kernel("cascadelake").pmu("cpu", **settings), "--on-crash", status=125).splitlines()
    assert words in cause and remedy.strip()
