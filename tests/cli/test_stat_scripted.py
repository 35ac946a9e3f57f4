"""Hardware that is absent here, from the command line to the printed count."""
import errno

import pytest

from scripted import Kernel

CYCLES, INSTRUCTIONS = 0, 1
TLBIE = "hv_gpci/system_tlbie_count_and_time_tlbie_instructions_issued/"


def counts(rows):
    return {row["event"]: row["counter-value"].removesuffix(".000000") for row in rows if "event" in row}


def raw_events(number):
    return ",".join(f"r{code:x}" for code in range(1, number + 1))


def kernel_with_raw_counts(name, number, **settings):
    kernel = Kernel(name).pmu("cpu", **settings)
    for code in range(1, number + 1):
        kernel.count("cpu", code, 1200 * code)
    return kernel


def test_multiplexed_counts_are_scaled_unless_asked_not_to():
    kernel = kernel_with_raw_counts("cascadelake", 8, counters=4)
    rows = kernel.stat("-e", raw_events(8), "true")
    assert counts(rows) == {f"r{code}": str(1200 * code) for code in range(1, 9)}
    assert {row["pcnt-running"] for row in rows} == {50}
    unscaled = kernel.stat("--no-scale", "-e", raw_events(8), "true")[0]
    assert unscaled["counter-value"] == "600.000000" and "not scaled" in unscaled["note"]


def test_a_member_that_does_not_fit_leaves_the_rest_counting():
    kernel = kernel_with_raw_counts("cascadelake", 3, counters=2)
    rows = kernel.stat("-e", "{r1,r2,r3}", "true")
    assert counts(rows) == {"r1": "1200", "r2": "2400", "r3": "<not counted>"}
    assert "too large" in rows[2]["note"]
    assert "make it weak" in kernel.run("stat", "-e", "{r1,r2,r3}", "true").stderr


def test_a_weak_group_is_split_only_when_it_does_not_fit(tmp_path):
    kernel = kernel_with_raw_counts("cascadelake", 4, counters=2)
    assert counts(kernel.stat("-e", "{r1,r2,r3,r4}:W", "true")) == {
        "r1": "1200", "r2": "2400", "r3": "3600", "r4": "4800"}
    kernel.log = tmp_path / "log"
    kernel.stat("-e", "{r1,r2}:W", "true")
    leader, member = kernel.opens()[-2:]
    assert member["group"] == leader["result"]


def test_a_group_that_opens_but_never_runs():
    kernel = kernel_with_raw_counts("cascadelake", 4, counters=4, held=1)
    rows = kernel.stat("-e", "{r1,r2,r3,r4}", "true")
    assert {(row["counter-value"], row["pcnt-running"], row["note"]) for row in rows} == {
        ("<not counted>", 0, "the event got no counter")}
    assert counts(kernel.stat("-e", "{r1,r2,r3,r4}:W", "true"))["r4"] == "4800"


def test_splitting_a_weak_group_keeps_topdown_under_slots():
    kernel = kernel_with_raw_counts("sapphirerapids", 4, counters=2)
    kernel.count("cpu", 0x400, 1000).count("cpu", 0x8000, 250)
    got = counts(kernel.stat("-e", "{r1,r2,topdown-retiring,r3,r4,slots}:W", "true"))
    assert (got["slots"], got["topdown-retiring"], got["r4"]) == ("1000", "250", "4800")


def test_a_lone_topdown_metric_is_counted():
    kernel = Kernel("sapphirerapids").count("cpu", 0x400, 1000).count("cpu", 0x8000, 250)
    assert counts(kernel.stat("-e", "topdown-retiring", "true")) == {
        "slots": "1000", "topdown-retiring": "250"}


def test_pinned_events_past_the_counters_say_so():
    rows = kernel_with_raw_counts("cascadelake", 3, counters=2).stat("-e", "r1:D,r2:D,r3:D", "true")
    assert counts(rows) == {"r1:D": "1200", "r2:D": "2400", "r3:D": "<not counted>"}
    assert "pinned" in rows[2]["note"]


def hybrid(core_percent=60, **settings):
    return (Kernel("alderlake").pmu("cpu_core", percent=core_percent, **settings)
            .pmu("cpu_atom", percent=100 - core_percent, **settings)
            .count("cpu_core", CYCLES, 6000, type=0).count("cpu_atom", CYCLES, 1000, type=0))


def test_the_halves_of_a_hybrid_count_are_not_scaled_up():
    assert counts(hybrid().stat("-e", "cycles:u", "true")) == {
        "cpu_core/cycles/u": "6000", "cpu_atom/cycles/u": "1000"}
    [merged] = hybrid().stat("--hybrid-merge", "-e", "cycles", "true")
    assert (merged["event"], merged["counter-value"], merged["pcnt-running"]) == (
        "cycles", "7000.000000", 100)
    assert counts(hybrid().stat("-e", "cpu_core/cycles/,cpu_atom/cycles/", "true")) == {
        "cpu_core/cycles/": "6000", "cpu_atom/cycles/": "1000"}


def test_hybrid_counts_are_still_scaled_for_multiplexing():
    got = counts(hybrid(counters=1).stat("--hybrid-merge", "-e", "cycles,instructions", "true"))
    assert got["cycles"] == "7000"
    assert "estimate" in hybrid(counters=1).stat("-e", "cycles,instructions", "true")[0]["note"]


def test_a_kind_of_core_that_the_task_never_ran_on_counts_zero():
    assert counts(hybrid(100).stat("-e", "cycles", "true")) == {
        "cpu_core/cycles/": "6000", "cpu_atom/cycles/": "0"}


def test_one_kind_of_core_alone_is_marked_partial():
    [row] = hybrid().stat("--cputype", "atom", "-e", "cycles", "true")
    assert (row["event"], row["counter-value"]) == ("cpu_atom/cycles/", "1000.000000")
    assert "one kind of core" in row["note"]


def test_hybrid_cpus_count_on_their_own_pmu():
    rows = hybrid().stat("-a", "-e", "cycles", "true")
    assert counts(rows) == {"cpu_core/cycles/": str(8 * 6000), "cpu_atom/cycles/": str(4 * 1000)}


def memory_controllers(log=None):
    kernel = Kernel("cascadelake", log)
    for box in range(6):
        kernel.count(f"uncore_imc_{box}", 0x304, 16384 * (box + 1))
    return kernel


@pytest.mark.parametrize("target", [["-a"], []])
def test_uncore_events_open_on_their_cpumask_and_add_up(tmp_path, target):
    kernel = memory_controllers(tmp_path / "log")
    [row] = kernel.stat(*target, "-e", "uncore_imc/cas_count_read/", "true")
    assert (row["counter-value"], row["unit"]) == ("42.000000", "MiB")  # 2 sockets of 1 + 2 + ... + 6
    assert {(attempt["cpu"], attempt["pid"]) for attempt in kernel.opens()} == {(0, -1), (4, -1)}


def test_no_merge_names_each_box():
    got = counts(memory_controllers().stat("-a", "--no-merge", "-e", "cas_count_read", "true"))
    assert got == {f"uncore_imc_{box}/cas_count_read/": str(2 * (box + 1)) for box in range(6)}


def test_uncore_on_the_wrong_cpu_is_explained():
    assert "only on CPUs 0,4" in memory_controllers().run(
        "stat", "-C", "1", "-e", "cas_count_read", "true").stderr


@pytest.mark.parametrize("option, key, buckets, cpus", [
    ("--per-socket", "socket", ["S0", "S1"], 8),
    ("--per-die", "die", ["S0-D0", "S1-D0"], 8),
    ("--per-core", "core", [f"S{socket}-D0-C{core}" for socket in range(2) for core in range(4)], 2),
    ("--per-node", "node", ["N0"], 16),
])
def test_aggregation_follows_the_topology(option, key, buckets, cpus):
    rows = Kernel("cascadelake").count("cpu", 1, 100).stat("-a", option, "-e", "r1", "true")
    assert [(row[key], row["aggregate-number"], float(row["counter-value"])) for row in rows] == [
        (bucket, cpus, 100 * cpus) for bucket in buckets]


def test_aggregation_by_cache_cluster_and_node(tmp_path):
    snapshot = tmp_path / "caches.sysfs"
    lines = [f"devices/system/node/node{node}/cpulist\t{4 * node}-{4 * node + 3}" for node in range(2)]
    for cpu in range(8):
        folder, pair = f"devices/system/cpu/cpu{cpu}", cpu // 2 * 2
        lines += [f"{folder}/topology/cluster_id\t{pair}", f"{folder}/topology/physical_package_id\t0",
                  f"{folder}/cache/index0/level\t2",
                  f"{folder}/cache/index0/shared_cpu_list\t{pair}-{pair + 1}",
                  f"{folder}/cache/index1/level\t3", f"{folder}/cache/index1/shared_cpu_list\t0-7"]
    snapshot.write_text("\n".join([*lines, "bus/event_source/devices/cpu/type\t4",
                                   "devices/system/cpu/online\t0-7"]))

    def by(option, key):
        rows = Kernel(snapshot).count("cpu", 1, 1).stat("-a", option, "-e", "r1", "true")
        return {row[key]: float(row["counter-value"]) for row in rows}

    assert by("--per-cache", "cache") == {"S0-D0-L3-ID0": 8}
    assert by("--per-cache=L2", "cache") == {f"S0-D0-L2-ID{cpu}": 2 for cpu in (0, 2, 4, 6)}
    assert by("--per-cluster", "cluster") == {f"S0-D0-CLS{cpu}": 2 for cpu in (0, 2, 4, 6)}
    assert by("--per-node", "node") == {"N0": 4, "N1": 4}


def test_percore_sums_the_threads_of_a_core():
    rows = Kernel("cascadelake").count("cpu", 1, 100).stat("-a", "-A", "-e", "cpu/event=1,percore/", "true")
    assert [float(row["counter-value"]) for row in rows] == [200] * 8


def test_a_cpu_that_goes_offline_loses_no_other_count():
    kernel = kernel_with_raw_counts("cascadelake", 2).offline(1, after_steps=1)
    rows = kernel.stat("-C", "0,1", "-I", "10", "--interval-count", "2", "--summary", "-e", "{r1,r2}")
    assert [float(row["counter-value"]) for row in rows] == [2400, 4800, 1200, 2400, 3600, 7200]
    assert ["offline" in row.get("note", "") for row in rows] == [False] * 2 + [True] * 4


def test_a_count_that_went_backwards_is_implausible_and_left_out():
    kernel = Kernel("power10").count("hv_gpci", 0xffffffff000000f4, 33280, -16384, 500, config1=0x8080000)
    rows = kernel.stat("-C", "0", "-I", "10", "--interval-count", "3", "--summary", "-e", TLBIE)
    assert [row["counter-value"] for row in rows] == [
        "33280.000000", "<implausible>", "500.000000", "33780.000000"]
    assert "older kernels" in rows[1]["note"] and "partial" in rows[3]["note"]


def test_eperm_from_the_hypervisor_names_the_partition_setting():
    kernel = Kernel("power10").pmu("hv_gpci", refusal=errno.EPERM)
    result = kernel.run("stat", "-C", "0", "-e", TLBIE, "true", status=125)
    assert "Enable Performance Information Collection" in result.stderr


def test_default_events_have_perfs_figures():
    kernel = Kernel("zen3").count("cpu", CYCLES, 1000, type=0).count("cpu", INSTRUCTIONS, 2500, type=0)
    kernel.count("cpu", 4, 400, type=0).count("cpu", 5, 10, type=0).count("cpu", 7, 100, type=0)
    rows = {row["event"]: row for row in kernel.stat("true") if "event" in row}
    assert list(rows) == ["task-clock", "context-switches", "cpu-migrations", "page-faults", "cycles",
                          "stalled-cycles-frontend", "instructions", "branches", "branch-misses"]
    assert (rows["instructions"]["metric-value"], rows["instructions"]["metric-unit"]) == (
        2.5, "insn per cycle")
    assert rows["branch-misses"]["metric-value"] == 2.5
    assert rows["stalled-cycles-frontend"]["metric-value"] == 10
    lines = kernel.run("stat", "-x,", "true").stderr.splitlines()
    assert {line.count(",") for line in lines if not line.startswith("#")} == {6}


def test_detail_levels_add_cache_events():
    sizes = [len(counts(Kernel("cascadelake").stat(*["-d"] * level, "true"))) for level in range(4)]
    assert sizes == [8, 12, 18, 20]
