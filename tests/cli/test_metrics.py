"""Metrics and topdown, from the command line to the printed figure."""
import json

import pytest
from probes import need
from scripted import Kernel
from support import machine, need_shared, tally

CYCLES, INSTRUCTIONS = 0, 1
LEVEL_1 = {"tma_retiring": 40, "tma_bad_speculation": 10, "tma_frontend_bound": 20,
           "tma_backend_bound": 30}
LEVEL_2 = {"tma_heavy_operations": 15, "tma_light_operations": 25, "tma_branch_mispredicts": 8,
           "tma_machine_clears": 2, "tma_fetch_latency": 21, "tma_fetch_bandwidth": 0,
           "tma_memory_bound": 18, "tma_core_bound": 12}


def numbers(row):
    return {name: value and float(value) for name, value in row.items()}


def figures(kernel, *options):
    [row] = kernel.stat("--metric-only", *options, "true")
    return numbers(row)


def with_slots(kernel, pmu):
    kernel.count(pmu, 0x400, 1000)
    for index, slots in enumerate((400, 100, 200, 300, 150, 80, 210, 180)):
        kernel.count(pmu, 0x8000 + 0x100 * index, slots)
    return kernel


def hybrid():
    kernel = with_slots(Kernel("alderlake"), "cpu_core")
    for config, slots in ((0xC2, 50), (0x73, 25), (0x71, 125), (0x74, 300)):
        kernel.count("cpu_atom", config, slots)
    return kernel


def test_a_users_formula_on_the_real_kernel():
    result = tally("stat", "-j", "--metric", r"faults_per_ms=page\-faults/task\-clock",
                   "--metric", "twice=2*faults_per_ms", "true")
    rows = [json.loads(line) for line in result.stderr.splitlines()]
    counts = {row["event"]: float(row["counter-value"]) for row in rows if "event" in row}
    values = {row.get("metric-unit"): row.get("metric-value") for row in rows}
    expected = counts["page-faults"] / counts["task-clock"]
    assert (values["faults_per_ms"], values["twice"]) == pytest.approx((expected, 2 * expected), 1e-3)


@pytest.mark.parametrize("options, cause", [
    (("-M", "icp"), "did you mean 'IPC'"), (("--metric", "a=1+"), "ends too soon"),
    (("--metric", "a=page-faults"), "needs a backslash"), (("--topdown",), "only level 1"),
    (("--metric", "a=b", "--metric", "b=a"), "in terms of itself"),
    (("--metric", "a=" + "+".join(["cs"] * 5000)), "more than 2000"),
])
def test_wrong_metrics_stop_the_command(tmp_path, options, cause):
    level = ("--td-level", "2") * ("--topdown" in options)
    result = tally("stat", "--machine", machine("cascadelake"), *options, *level,
                   "touch", tmp_path / "ran", status=2)
    assert cause in result.stderr and not (tmp_path / "ran").exists()


def test_topdown_levels(tmp_path):
    kernel = with_slots(Kernel("sapphirerapids", tmp_path / "log"), "cpu")
    assert figures(kernel, "--topdown") == LEVEL_1
    assert figures(kernel, "--topdown", "--td-level", "2") == LEVEL_1 | LEVEL_2
    assert figures(kernel, "-M", "TopdownL2") == LEVEL_2
    slots, *members = kernel.opens()[-9:]
    assert {member["group"] for member in members} == {slots["result"]}
    text = kernel.run("stat", "--topdown", "true").stderr
    assert "40.0 %  tma_retiring" in text


def test_topdown_shares_the_users_events():
    rows = with_slots(Kernel("sapphirerapids"), "cpu").stat("--topdown", "-e", "topdown-retiring", "true")
    assert sorted(row["event"] for row in rows if "event" in row) == [
        "slots", "topdown-bad-spec", "topdown-be-bound", "topdown-fe-bound", "topdown-retiring"]
    assert {row["pcnt-running"] for row in rows if "event" in row} == {100}


def test_topdown_on_each_kind_of_core():
    core = {f"{name} [cpu_core]": value for name, value in LEVEL_1.items()}
    atom = {f"{name} [cpu_atom]": value for name, value in zip(LEVEL_1, (10, 5, 25, 60))}
    assert figures(hybrid(), "--topdown") == core | atom
    assert figures(hybrid(), "--topdown", "--cputype", "atom") == atom
    assert figures(hybrid(), "--topdown", "--hybrid-merge") == core | atom
    assert figures(hybrid(), "--topdown", "--td-level", "2") == core | atom | {
        f"{name} [cpu_core]": value for name, value in LEVEL_2.items()}
    rows = {row["cpu"]: numbers(row) for row in hybrid().stat("--topdown", "--metric-only", "-aA", "true")}
    assert (rows["0"]["tma_retiring [cpu_core]"], rows["8"]["tma_retiring [cpu_atom]"]) == (40, 10)
    assert rows["8"].get("tma_retiring [cpu_core]") is None


def test_topdown_says_which_kind_of_core_in_every_format():
    for option in ("-j", "-x,", "-B"):
        text = hybrid().run("stat", option, "--topdown", "true").stderr
        [line] = [line for line in text.splitlines() if "tma_retiring" in line and "40.0" in line]
        assert "cpu_core" in line


def test_topdown_before_ice_lake():
    kernel = Kernel("cascadelake").count("cpu", 0x20003C, 500)  # sysfs doubles two of these
    kernel.count("cpu", 0x2C2, 400).count("cpu", 0x10E, 460).count("cpu", 0x120010D, 20)
    kernel.count("cpu", 0x19C, 200)
    assert figures(kernel, "--topdown", "-a") == LEVEL_1
    assert "--per-core" in kernel.run("stat", "--topdown", "true").stderr


def test_a_metric_on_a_hybrid():
    kernel = Kernel("alderlake")
    for pmu, cycles, instructions in (("cpu_core", 100, 300), ("cpu_atom", 400, 200)):
        kernel.count(pmu, CYCLES, cycles, type=0).count(pmu, INSTRUCTIONS, instructions, type=0)
    assert figures(kernel, "-M", "ipc") == {"IPC [cpu_core]": 3, "IPC [cpu_atom]": 0.5}
    assert figures(kernel, "-M", "ipc", "--hybrid-merge") == {"IPC": 1}
    assert figures(kernel, "--metric", "m=cpu_core@cycles@/cpu_atom@cycles@") == {"m": 0.25}


def test_each_kind_of_core_has_its_own_clock_rate():
    kernel = Kernel("alderlake").pmu("cpu_core", percent=75).pmu("cpu_atom", percent=25)
    kernel.count("cpu_core", CYCLES, 3 * 10**9, type=0).count("cpu_atom", CYCLES, 5 * 10**8, type=0)
    expected = {"GHz [cpu_core]": 4, "GHz [cpu_atom]": 2}
    assert figures(kernel, "-M", "GHz") == expected
    assert figures(kernel, "-e", "cycles,task-clock").items() >= expected.items()
    kernel.pmu("cpu_core", counters=1)
    assert figures(kernel, "-e", "cycles,branches,task-clock").items() >= expected.items()


def test_a_metrics_events_are_grouped_if_they_fit(tmp_path):
    kernel = Kernel("zen3", tmp_path / "log").count("cpu", 1, 600).count("cpu", 2, 200)
    assert figures(kernel, "--metric", "m=r1/r2") == {"m": 3}
    leader, member = kernel.opens()[-2:]
    assert member["group"] == leader["result"]
    rows = kernel.pmu("cpu", counters=1).stat("--metric", "m=r1/r2", "true")
    assert (rows[0]["metric-value"], rows[0]["pcnt-running"]) == (3, 50)


def test_a_hypervisor_count_that_went_backwards_leaves_a_metric_missing():
    kernel = Kernel("power10").count("hv_gpci", 0xFFFFFFFF000000F4, 33280, -16384, config1=0x8080000)
    rows = kernel.stat("-C0", "-I10", "--interval-count=2", "--metric-only", "--metric",
                       "k=hv_gpci@system_tlbie_count_and_time_tlbie_instructions_issued@/1000")
    assert [numbers(row)["k"] for row in rows] == [33.28, None]


def test_hypervisor_events_with_parameters():
    kernel = Kernel("power10").count("hv_24x7", 0x98_0003_0002, 77)
    [row] = kernel.stat("-C0", "-e", "hv_24x7/HPM_CCYC,domain=2,core=3/", "true")
    assert float(row["counter-value"]) == 77
    assert "value for core" in kernel.run("stat", "-e", "hv_24x7/HPM_CCYC,domain=2/", status=2).stderr


def tables(root, cpuid, entries):
    (root / "model").mkdir()
    (root / "mapfile.csv").write_text(f"{cpuid},v1,model,core\n")
    (root / "model" / "all.json").write_text(json.dumps(entries))
    return "--events-dir", root


def metric(name, formula, **fields):
    return {"MetricName": name, "MetricExpr": formula, **fields}


def test_a_vendors_metrics(tmp_path):
    options = tables(tmp_path, "GenuineIntel-6-55", [
        {"EventName": "A.B", "EventCode": "0x11"},
        {"EventName": "UNC", "EventCode": "0x4", "Unit": "iMC", "ScaleUnit": "64Bytes"},
        metric("share", r"cpu@A.B\,cmask\=1@ / base", MetricGroup="G;H", ScaleUnit="100%"),
        metric("base", "A.B if #SMT_on else NO.SUCH"),
        metric("per_box", "UNC / source_count(UNC)", MetricGroup="G"),
        metric("absent", "NO.SUCH", MetricGroup="G")])
    kernel = Kernel("cascadelake").count("cpu", 0x11, 400).count("cpu", 0x1000011, 100)
    for box in range(6):  # on each of two sockets
        kernel.count(f"uncore_imc_{box}", 4, 10 * box)
    for merging in ("-B", "--no-merge"):
        assert figures(kernel, *options, merging, "-a", "-M", "g") == {"share": 25, "per_box": 50}
    assert figures(kernel, *options, "--metric", "mine=base/8") == {"mine": 50}
    assert "G goes without metric 'absent'" in kernel.run("stat", *options, "-aMG", "true").stderr
    assert "NO.SUCH" in kernel.run("stat", *options, "-M", "absent", "true", status=2).stderr


def test_a_metric_for_each_chip(tmp_path):
    snapshot = tmp_path / "two-chips"
    snapshot.write_text(machine("power10").read_text() +
                        "bus/event_source/devices/hv_24x7/interface/sockets\t2\n")
    options = tables(tmp_path, "0x0080.*", [metric("pb", r"hv_24x7@PM_PB_CYC\,chip\=?@")])
    kernel = Kernel(snapshot).count("hv_24x7", 0x20_0000_0001, 5).count("hv_24x7", 0x20_0001_0001, 6)
    assert figures(kernel, *options, "-a", "-M", "pb") == {"pb_0": 5, "pb_1": 6}


def test_intels_own_metric_format(tmp_path):
    names = ["PERF_METRICS.RETIRING", "TOPDOWN.SLOTS:perf_metrics", "A.B:c2:e1", "A.B:SUP"]
    (tmp_path / "mapfile.csv").write_text("GenuineIntel-6-97,V1,/all.json,hybridcore,0x40,1,Core\n"
                                          "GenuineIntel-6-97,V1,/m.json,metrics,0x40,1,Core\n")
    (tmp_path / "all.json").write_text(json.dumps({"Events": [
        {"EventName": "A.B", "EventCode": "0x11"},
        {"EventName": "TOPDOWN.SLOTS", "EventCode": "0x00", "UMask": "0x04"}]}))
    (tmp_path / "m.json").write_text(json.dumps({"Metrics": [{
        "MetricName": "Mixed", "UnitOfMeasure": "percent",
        "Events": [{"Name": name, "Alias": alias} for name, alias in zip(names, ["a", "b", "a_a", "e"])],
        "Constants": [{"Name": "THREADS_PER_CORE", "Alias": "threads"}, {"Name": "20", "Alias": "f"}],
        "Formula": "100 * a / b + ( a_a / e if threads > = 2 else 0 ) + f"}]}))
    kernel = hybrid().count("cpu_core", 0x2040011, 30).count("cpu_core", 0x11, 10)
    assert figures(kernel, "--events-dir", tmp_path, "-M", "mixed") == {"Mixed [cpu_core]": 63}


def test_intels_published_metrics():
    kernel = Kernel("sapphirerapids").count("cpu", 0x3C, 3000).count("cpu", 0xC0, 2000)
    kernel.count("cpu", 0x151, 9)
    assert figures(kernel, "--events-dir", need_shared("vendor-events/intel"), "-M", "cpi,l1d_mpi") == {
        "cpi": 1.5, "l1d_mpi": 0.0045}


def test_pfm_events(tmp_path):
    kernel = Kernel("cascadelake", tmp_path / "log").count("cpu", 0x10000C0, 5).count("cpu", 0x20D1, 6)
    spec = "{clx::INST_RETIRED:ANY_P:c=1:u, mem_load_retired.l3_miss},perf::page-faults"
    need("soft")  # libpfm4 has x86's tables only there
    rows = kernel.stat("--pfm-events", spec, "true")
    assert [float(row["counter-value"]) for row in rows][:2] == [5, 6]
    assert rows[2]["event"] == "perf::page-faults"
    leader, member = kernel.opens()[-2:]
    assert member["group"] == leader["result"]
    for wrong in ("spr::INST_RETIRED", "{INST_RETIRED", "INST_RETIRED,", "INST_RETIRED:NO"):
        assert "^" in kernel.run("stat", "--pfm-events", wrong, "true", status=2).stderr
