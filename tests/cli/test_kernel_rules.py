"""Rules of the kernel's drivers that no PMU here can show: offline PMUs, older arm64, groups that
sample, and rights. The scripted kernel enforces them."""
import errno
import json
import os
import re

import pytest

from probes import need
from scripted import Kernel
from support import machine, tally

CAP_SYS_ADMIN, CAP_PERFMON = 21, 38
SAMPLE_READ = 1 << 4
BIG, LITTLE = "armv8_cortex_a76", "armv8_cortex_a55"


def edited(folder, name, **files):
    """A snapshot with other contents in the files whose paths end so; `__` stands for a slash."""
    text = machine(name).read_text()
    for end, content in files.items():
        text, changed = re.subn(f"(?m)(/{end.replace('__', '/')})\t.*$", rf"\1\t{content}", text)
        assert changed == 1
    (folder / "machine").write_text(text)
    return folder / "machine"


def encodings(snapshot, spec):
    events = json.loads(tally("explain", "--machine", snapshot, "--json", spec).stdout)["events"]
    return [(event["pmu"], event["type"], int(event["config"], 16)) for event in events]


def test_a_kind_of_core_that_is_offline_is_left_out():
    kernel = Kernel("e-cores-offline").count("cpu_core", 0, 700, type=0)
    assert encodings(kernel.snapshot, "cycles") == [("cpu_core", 0, 0)]
    assert [(row["event"], float(row["counter-value"])) for row in kernel.stat("-e", "cycles", "true")] == [
        ("cycles", 700)]
    assert "cpu_atom has no CPU online" in kernel.run("explain", "cpu_atom/cycles/", status=2).stderr


def test_the_kind_that_is_left_is_named_unless_the_kernel_would_choose_it(tmp_path):
    kernel = Kernel(edited(tmp_path, "alderlake", cpu_core__cpus="", online="8-11"))
    assert encodings(kernel.snapshot, "cycles,cycles/config=1/") == [
        ("cpu_atom", 0, 8 << 32), ("cpu_atom", 0, 8 << 32 | 1)]
    [row] = kernel.count("cpu_atom", 0, 700, type=0).stat("-e", "cycles", "true")
    assert float(row["counter-value"]) == 700


def test_an_arm_cluster_that_is_offline_is_left_out(tmp_path):
    assert encodings(edited(tmp_path, "big-little", online="1"), "cycles") == [(BIG, 0, 31 << 32)]


@pytest.mark.parametrize("cpumask", ["-1", ""])
def test_an_uncore_pmu_without_a_cpu_is_left_out(tmp_path, cpumask):
    snapshot = edited(tmp_path, "cpumask-minus-one", hisi_sccl3_l3c0__cpumask=cpumask)
    assert [config for _, _, config in encodings(snapshot, "cycles")] == [0]
    message = tally("explain", "--machine", snapshot, "hisi_sccl3_l3c0/config=1/", status=2).stderr
    assert "no CPU online" in message


def older_arm(snapshot="big-little", log=None):
    return Kernel(snapshot, log).pmu(BIG, named=0).pmu(LITTLE, named=0)


@pytest.mark.parametrize("name, code", [  # Arm's numbers for its common events
    ("cycles", 0x11), ("instructions", 0x08), ("branches", 0x21), ("branch-misses", 0x22),
    ("cache-misses", 0x03), ("stalled-cycles-backend", 0x24), ("L1-icache-load-misses", 0x01),
    ("dTLB-loads", 0x25), ("LLC-load-misses", 0x37),
])
def test_older_arm_kernels_count_each_pmus_own_event(name, code):
    rows = older_arm().count(LITTLE, code, 300).count(BIG, code, 500).stat("-e", name, "true")
    assert [(row["event"], float(row["counter-value"])) for row in rows] == [
        (f"{LITTLE}/{name}/", 300), (f"{BIG}/{name}/", 500)]


def test_an_event_with_no_equal_stays_unsupported():
    assert {row["counter-value"] for row in older_arm().stat("-e", "ref-cycles,faults", "true")[:2]} == {
        "<not supported>"}


def record(kernel, folder, *arguments, **options):
    need("software")
    return kernel.run("record", "-o", folder / "data", *arguments, "true", **options)


def recorded_events(folder):
    info = json.loads(tally("info", "--json", "-i", folder / "data").stdout)
    return [event["name"] for event in info["attributes"]]


def test_older_arm_kernels_sample_each_pmus_own_cycles(tmp_path):
    need("two_cpus")  # rings are the real kernel's
    kernel = older_arm(log=tmp_path / "log")
    assert "cpu-clock" not in record(kernel, tmp_path).stderr
    assert [(event["cpu"], event["type"], event["config"]) for event in kernel.opens()
            if event["result"] >= 0 and event["cpu"] >= 0] == [(0, 30, 0x11), (1, 31, 0x11)]


@pytest.mark.parametrize("refusing", [[BIG], [BIG, LITTLE]])
@pytest.mark.parametrize("events", [[], ["-e", f"{LITTLE}/cycles/,{BIG}/cycles/"]])
def test_cpu_clock_stands_in_once(tmp_path, refusing, events):
    need("two_cpus")  # rings are the real kernel's
    kernel = Kernel("big-little")
    for name in refusing:
        kernel.pmu(name, refusal=errno.EOPNOTSUPP)
    record(kernel, tmp_path, *events)
    assert recorded_events(tmp_path) == ["cpu-clock"]


@pytest.mark.parametrize("flags, event", [([], "instructions"), (["-e", "cycles"], "cycles")])
def test_so_does_one_event_of_the_software_pmu(tmp_path, flags, event):
    need("soft")
    tally("record", "--machine", machine("alderlake"), "--soft", *flags, "-o", tmp_path / "data", "true")
    assert recorded_events(tmp_path) == [event]


@pytest.mark.parametrize("held", [0, 1])
@pytest.mark.parametrize("pmu", ["cpu_core", "cpu_atom"])
def test_a_weak_group_is_tried_on_its_own_kind_of_core(tmp_path, pmu, held):
    kernel = Kernel("alderlake", tmp_path / "log").pmu(pmu, counters=4, held=held)
    for code in range(1, 5):
        kernel.count(pmu, code, 1000)
    rows = kernel.stat("-e", "{" + ",".join(f"{pmu}/r{code}/" for code in range(1, 5)) + "}:W", "true")
    assert all(float(row["counter-value"]) > 0 for row in rows)
    leaders = [event for event in kernel.opens() if event["pid"] and event["group"] < 0]
    assert len(leaders) == (4 if held else 1)


@pytest.fixture
def server(tmp_path):
    return Kernel(edited(tmp_path, "sapphirerapids", online=min(os.sched_getaffinity(0))), tmp_path / "log")


@pytest.mark.parametrize("arguments, sampler, others", [
    (["-e", "{slots,cycles,topdown-retiring}:S"], 0, {0x400, 0x8000}),
    (["-e", "{topdown-retiring,topdown-be-bound,instructions}:S"], 1, {0x400, 0x8000, 0x8300}),
    (["-e", "{slots,cycles}:S"], 0x400, {0}),
    (["-e", "{cycles,instructions}:Spp"], 0, {1}),
    (["-d", "-e", "{mem-loads-aux,mem-loads,cycles}:Sp"], 0x1cd, {0x8203, 0}),
    (["-d", "-e", "{mem-loads-aux,mem-loads}:p"], 0x1cd, {0x8203}),
])
def test_which_event_of_a_group_samples(server, tmp_path, arguments, sampler, others):
    record(server, tmp_path, *arguments)
    opened = [event for event in server.opens() if event["cpu"] >= 0 and event["result"] >= 0]
    assert {event["config"]: bool(event["period"]) for event in opened} == {
        sampler: True} | dict.fromkeys(others, False)
    assert {bool(event["sample_type"] & SAMPLE_READ) for event in opened} == {":S" in arguments[-1]}


@pytest.mark.parametrize("events", ["topdown-retiring", "{slots,topdown-retiring}:S",
                                    "{cycles,topdown-retiring}"])
def test_topdown_metrics_need_another_event_to_read_them(server, tmp_path, events):
    assert "{slots,cycles,topdown-retiring}:S" in record(server, tmp_path, "-e", events, status=2).stderr


def test_mem_loads_alone_is_told_of_its_companion(server, tmp_path):
    message = record(server, tmp_path, "-d", "-e", "mem-loads:p", status=125).stderr
    record(server, tmp_path, "-d", "-e", re.search(r"'(\{cpu/mem-loads-aux/.*\})'", message)[1])


@pytest.mark.parametrize("capabilities", [[], [CAP_PERFMON]])
@pytest.mark.parametrize("target, level", [([], 2), (["-a"], 0)])
def test_debians_level_3_needs_cap_sys_admin(capabilities, target, level):
    kernel = Kernel("cascadelake").user(3, *capabilities)
    message = kernel.run("stat", *target, "-e", "cycles", "true", status=125).stderr
    assert "perf_event_paranoid is 3" in message and f"perf_event_paranoid={level}" in message
    assert "CAP_SYS_ADMIN" in message and "CAP_PERFMON" not in message
    assert not json.loads(kernel.run("doctor", "--json").stdout)["privileged"]
    Kernel("cascadelake").user(3, CAP_SYS_ADMIN).run("stat", *target, "-e", "cycles", "true")


def test_any_thread_is_refused_for_the_level():
    command = "stat", "-e", "cpu/event=0x3c,any=1/u", "true"
    message = Kernel("cascadelake").user(1).run(*command, status=125).stderr
    assert "any=1" in message and "perf_event_paranoid=0" in message and "owner" not in message
    Kernel("cascadelake").user(0).run(*command)


@pytest.mark.parametrize("arguments", [["-j", "any,k"], ["-j", "any,hv", "-e", "cycles:u"]])
def test_the_kernels_branches_are_refused_for_the_level(server, tmp_path, arguments):
    message = record(server.user(2), tmp_path, "--source", "kernel", *arguments, status=125).stderr
    assert "the kernel's branches" in message and "perf_event_paranoid=1" in message
    record(server.user(1), tmp_path, "--source", "kernel", *arguments)
