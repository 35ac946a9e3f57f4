"""A modelled number says so in every format."""
import gzip
import json
import re

import pytest

from counting import parse
from soft_support import needs_translator
from support import PROGRAMS, tally

WORK = [PROGRAMS / "adjustable", 3000000, 1000000]
EVENTS = ["--soft", "-e", "cycles,instructions:u,branches,branch-misses,soft/syscalls/"]

pytestmark = needs_translator


def stat(*arguments):
    return tally("stat", *EVENTS, *arguments, "--", *WORK).stderr


def test_text():
    text = stat()
    assert re.search(r"\d +cycles +# modelled, user space only\n", text)
    assert re.search(r"insn per cycle \(from a modelled count\) +\[emulated", text)
    assert re.search(r"% of all branches +\[modelled", text)
    assert re.search(r"soft/syscalls/ +# emulated", text)


def test_json_and_its_figures():
    cycles, instructions, branches, misses, calls = rows = parse(stat("-j"))
    assert [row.get("modelled") for row in rows] == [True, None, None, True, None]
    assert cycles["note"].startswith("modelled") and calls["note"].startswith("emulated")
    assert instructions["metric-note"] == "from a modelled count"
    for row, whole, scale in (instructions, cycles, 1), (misses, branches, 100):
        assert row["metric-value"] == pytest.approx(
            scale * float(row["counter-value"]) / float(whole["counter-value"]), abs=1e-6)


def test_csv_and_figures_alone():
    assert "# tally: cycles: modelled" in stat("-x,")
    assert "# tally: insn per cycle: from a modelled count" in stat("-x,", "--metric-only")
    assert "tally: insn per cycle: from a modelled count" in stat("--metric-only")
    assert json.loads(stat("-j", "--metric-only"))["modelled"] is True


def test_no_figure_sets_a_model_against_the_translators_clock():
    rows = parse(tally("stat", "-j", "--soft", "-ddd", *WORK).stderr)
    assert not any(re.search("GHz|/sec", row["metric-unit"]) for row in rows if row.get("modelled"))
    assert "of all L1-dcache accesses" in [row["metric-unit"] for row in rows]
    for metric in ["-M", "GHz"], ["--metric", "rate=cycles/duration_time"]:
        assert re.search("<missing>.*a translated run", tally("stat", "--soft", *metric, *WORK).stderr)
    assert re.search(r"\d IPC \(from a modelled count\)", tally("stat", "--soft", "-M", "IPC", *WORK).stderr)


def test_prometheus(tmp_path):
    stat("--prometheus", tmp_path / "out")
    marked = re.findall(r'(\w+)\{\w+="([^"]*)".*modelled="true"', (tmp_path / "out").read_text())
    assert marked == [(family, event) for family in ("tally_events_total", "tally_event_status")
                      for event in ("cycles", "branch-misses")] + [
        ("tally_metric", "insn per cycle"), ("tally_metric", "branch-misses of all branches")]


def test_stored_counts(tmp_path):
    live = tally("stat", "record", "-j", *EVENTS, *WORK, cwd=tmp_path).stderr
    replayed = tally("stat", "report", "-j", cwd=tmp_path).stderr
    assert parse(replayed) == parse(live) and parse(replayed)[0]["modelled"]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modelled")
    said = tally("record", "--soft", "-e", "cycles", "-c", 10007, *WORK, cwd=folder).stderr
    assert "'cycles' is modelled" in said and "falling back" not in said
    return folder


@pytest.mark.parametrize("command", [["report"], ["report", "-q"], ["report", "-t,"], ["report", "--folded"],
                                     ["script"], ["info"]], ids=" ".join)
def test_what_reads_a_recording(recorded, command):
    result = tally(*command, cwd=recorded)
    assert "'cycles' is modelled" in result.stdout.split("steady_work")[0] + result.stderr


def test_a_report_for_programs_and_browsers(recorded):
    report = json.loads(tally("report", "--json", cwd=recorded).stdout)
    assert report["events"][0]["modelled"] and report["caveats"][0]["kind"] == "modelled"
    tally("report", "--html", "page", "--pprof", "profile", cwd=recorded)
    assert re.search("cycles.{1,6} is modelled", (recorded / "page").read_text())
    assert b"'cycles' is modelled" in gzip.decompress((recorded / "profile").read_bytes())


def test_probes():
    probes = ["cycles-user-10007", "L1_dcache_load_misses-user-10", "syscalls-user-1"]
    result = tally("cpc", "--soft", "--json", "--by", "sym", *probes, "--", *WORK)
    cycles, misses, calls = json.loads(result.stdout)["probes"]
    assert cycles["modelled"] and misses["modelled"] and "modelled" not in calls
    for probe in cycles, misses, calls:
        assert probe["fired"] > 0
        assert probe["estimate"] == pytest.approx(probe["counted"], rel=0.02, abs=probe["period"])
    fired = {row["sym"]: row["fired"] for row in cycles["by"]}
    assert fired["steady_work"] / fired["varying_work"] == pytest.approx(3, rel=0.1)
    assert "cycles-user-10007  # modelled" in tally("cpc", "--soft", probes[0], "--", *WORK).stdout


def test_listed_probes():
    assert re.search(r"cycles-user-\d+ +soft  # modelled", tally("cpc", "--soft", "-l", "cycles").stdout)
    probes = json.loads(tally("cpc", "--soft", "-l", "--json", "LLC_loads", "atomics").stdout)["probes"]
    assert {(probe["event"], probe.get("modelled")) for probe in probes} == {("LLC_loads", True),
                                                                             ("atomics", None)}
    assert "modelled" not in tally("cpc", "-l", "cycles").stdout
