"""Vendor event names: from made-up tables in both layouts, from Intel's, and from libpfm4."""
import json

import pytest
from probes import need
from support import DATA, TALLY, machine, need_shared, run, tally

HEADER = "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"


def encodings(snapshot, spec, *options, **more):
    result = tally("explain", "--machine", machine(snapshot), "--json", *options, spec, **more)
    return [(event["pmu"], int(event["config"], 16), int(event.get("config1", "0"), 16))
            for event in json.loads(result.stdout)["events"]]


def refusal(snapshot, spec, *options):
    return tally("explain", "--machine", machine(snapshot), *options, spec, status=2).stderr


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def event(name, code, **fields):
    return {"EventName": name, "EventCode": code, **fields}


@pytest.fixture(name="perfmon")
def fixture_perfmon(tmp_path):
    return write(tmp_path, {
        "mapfile.csv": HEADER + "GenuineIntel-6-55-[01234],V1,/skx.json,core,,,\n"
        "GenuineIntel-6-55-[56789ABCDEF],V1,/clx.json,core,,,\n"
        "GenuineIntel-6-55,V1,/uncore.json,uncore,,,\nGenuineIntel-6-55,V1,/absent.json,uncore,,,\n"
        "GenuineIntel-6-5,V1,/skx.json,core,,,\nGenuineIntel-6-8F,V1,/clx.json,core,,,\n"
        "GenuineIntel-6-97,V1,/skx.json,hybridcore,0x20,0x000001,Atom\n"
        "GenuineIntel-6-97,V1,/clx.json,hybridcore,0x40,0x000001,Core\n",
        "skx.json": {"Events": [event("MADE.UP", "0x11")]},
        "clx.json": {"Events": [
            event("MADE.UP", "0x22", UMask="0x03", CounterMask="10", Invert="1", EdgeDetect="1"),
            event("OFFCORE_RESPONSE:request=A:response=B", "0xB7, 0xBB", UMask="0x01",
                  MSRIndex="0x1a6,0x1a7", MSRValue="0x8001"),
            event("INST_RETIRED.ANY", "0x00", UMask="0x01")]},
        "uncore.json": {"Events": [
            event("UNC_M", "0x4", UMask="0x3", Unit="iMC"),
            event("UNC_C", "0x35", Unit="CHA", Filter="Filter1", FILTER_VALUE="0x40433")]}})


def test_intels_layout(perfmon):
    def found(snapshot, spec):
        return encodings(snapshot, spec, "--events-dir", perfmon)
    assert found("cascadelake", "Made.Up") == [("cpu", 0x0A840322, 0)]
    assert found("cascadelake", "offcore_response.a.b") == [("cpu", 0x1B7, 0x8001)]
    assert found("cascadelake", "inst_retired.any") == [("cpu", 0xC0, 0)]
    assert found("cascadelake", "unc_m") == [(f"uncore_imc_{n}", 0x304, 0) for n in range(6)]
    assert found("cascadelake", "cha_11/unc_c/") == [("uncore_cha_11", 0x35, 0x40433 << 32)]
    assert found("alderlake", "made.up") == [("cpu_atom", 0x11, 0), ("cpu_core", 0x0A840322, 0)]
    assert found("vm", "made.up") == [("cpu", 0x0A840322, 0)]
    assert "did you mean 'made.up'" in refusal("cascadelake", "made.pu", "--events-dir", perfmon)
    assert encodings("vm", "made.up", env={"TALLY_EVENTS_DIR": str(perfmon)})


@pytest.mark.parametrize("resave", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    lambda text: text.replace(",", ";"),
    lambda text: "".join('"' + '","'.join(row.split(",")[::-1]) + '"\n' for row in text.splitlines()),
    lambda text: text.replace(",Atom", ",").replace(",Core\n", ",\n"),
])
def test_mapfile_as_a_spreadsheet_saves_it(perfmon, resave):
    write(perfmon, {"mapfile.csv": resave((perfmon / "mapfile.csv").read_text()),
                    "skx.json": "\ufeff" + (perfmon / "skx.json").read_text()})
    assert encodings("alderlake", "made.up", "--events-dir", perfmon)[0] == ("cpu_atom", 0x11, 0)


@pytest.mark.parametrize("inside", ["", "arch", "arch/{}"])
def test_perfs_layout(tmp_path, inside):
    write(tmp_path / "arch", {
        "x86/mapfile.csv": "AuthenticAMD-25-[[:xdigit:]],v1,zen,core\nAuthenticAMD-.*,v1,no,core\n",
        "x86/zen/a.json": [event("wide", "0x28f", UMask="0x07"), event("l3", "0x4", Unit="L3PMC")],
        "x86/zen/groups.json": {"Group": "Not a table"},
        "arm64/mapfile.csv": "# MIDR,Version,Path\n0x00000000411fd0c0,v1,later,core\n"
                             "0x00000000410fd0c0,v1,arm/n1,core\n",
        "arm64/common.json": [event("SHARED", "0x66"), event("UNUSED", "0x67")],
        "arm64/arm/n1/a.json": [{"ArchStdEvent": "shared"}]})
    x86, arm = (("--events-dir", tmp_path / inside.format(arch)) for arch in ("x86", "arm64"))
    assert encodings("zen3", "wide,l3", *x86) == [("cpu", 0x20000078F, 0), ("amd_l3", 4, 0)]
    assert encodings("neoverse-n1", "shared", *arm) == [("armv8_pmuv3_0", 0x66, 0)]
    assert "unknown event" in refusal("neoverse-n1", "unused", *arm)


@pytest.mark.parametrize("files, cause", [
    ({"clx.json": '{\n"Events": [,]}'}, "clx.json:2: not valid JSON"),
    ({"clx.json": [event("X", "12z")]}, "entry 1: X: its EventCode is '12z'"),
    ({"clx.json": [event("X", 18)]}, "not a string"),
    ({"clx.json": [{"ArchStdEvent": "X"}]}, "no standard event 'X'"),
    ({"mapfile.csv": HEADER}, "lists no tables"),
    ({"mapfile.csv": "GenuineIntel-6-55,V1,/clx.json,hybridcore\n"}, "which kind of core"),
])
def test_broken_tables_matter_only_when_needed(perfmon, files, cause):
    assert cause in refusal("cascadelake", "made.up", "--events-dir", write(perfmon, files))
    assert encodings("cascadelake", "cycles,mem-loads", "--events-dir", perfmon)


def test_a_wrong_folder(tmp_path):
    assert "no mapfile.csv" in refusal("zen3", "made.up", "--events-dir", tmp_path)
    assert "No such file" in refusal("zen3", "made.up", "--events-dir", tmp_path / "absent")


def test_conformance_with_intels_tables():
    result = run(DATA / "conformance" / "check", TALLY, DATA / "conformance" / "vendor.jsonl",
                 "--events-dir", need_shared("vendor-events/intel"))
    assert "66 passed, 0 failed" in result.stdout


@pytest.mark.parametrize("snapshot, spec, expected", [
    ("cascadelake", "uops_issued.stall_cycles", [("cpu", 0x180010E, 0)]),
    ("cascadelake", "MEM_LOAD_RETIRED:L3_MISS:u", [("cpu", 0x20D1, 0)]),
    ("sapphirerapids", "ocr.demand_rfo.l3_hit.snoop_hitm", [("cpu", 0x12A, 0x10003C0002)]),
    ("sapphirerapids", "cpu_clk_unhalted.thread", [("cpu", 0x3C, 0)]),
    ("sapphirerapids", "TOPDOWN:BAD_SPEC_SLOTS", [("cpu", 0x4A4, 0)]),
    ("alderlake", "inst_retired.any_p", [("cpu_atom", 0xC0, 0), ("cpu_core", 0xC0, 0)]),
    ("zen3", "cpu/retired_branch_instructions,cmask=1/", [("cpu", 0x10000C2, 0)]),
])
def test_libpfm4_needs_no_set_up(snapshot, spec, expected):
    need("soft")  # libpfm4 has x86's tables only there
    assert encodings(snapshot, spec) == expected


@pytest.mark.parametrize("spec", ["mem_load_retired.l3_miss", "retired_instructions.u"])
def test_libpfm4_names_that_would_mislead(spec):
    assert "unknown event" in refusal("zen3", spec)


@pytest.mark.parametrize("name", ["sapphirerapids", "cascadelake"])
def test_libpfm4_agrees_with_intels_tables(name):
    folder = need_shared("vendor-events/intel")
    listed = json.loads(tally("list", "--machine", machine(name), "--json").stdout)
    table = next(folder.glob(f"*/events/{name}*_core.json")).read_text()
    common = sorted({each["name"] for each in listed["events"]}
                    & {each["EventName"].lower() for each in json.loads(table)["Events"]})
    spec = ",".join(common)
    assert len(common) > 200
    assert encodings(name, spec) == encodings(name, spec, "--events-dir", folder)
