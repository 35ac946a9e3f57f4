import json
import platform
import re

import pytest

from probes import has
from soft_support import NO_LEAK_CHECK, needs_translator
from support import DATA, PROGRAMS, SANITIZED, TALLY, run

WORK = PROGRAMS / "adjustable"
UNCHANGED = [WORK, 4000000, 1000000]

pytestmark = needs_translator


def tally(*arguments, **options):
    """pytest changes this variable between a fixture and its test, which moves the stack."""
    return run(TALLY, *arguments, env={"PYTEST_CURRENT_TEST": ""}, **options)


@pytest.fixture
def base(tmp_path):
    path = tmp_path / "base.json"
    tally("check", "--soft", "-e", "instructions:u", "--save", path, "--", *UNCHANGED)
    return path


def check(base, *arguments, command=UNCHANGED, **options):
    return tally("check", "--soft", "--against", base, *arguments, "--", *command, **options)


def edit(path, change):
    baseline = json.loads(path.read_text())
    change(baseline)
    path.write_text(json.dumps(baseline))


def test_baseline_holds_the_count_its_source_and_the_functions(base):
    saved = json.loads(base.read_text())
    event = saved["events"]["instructions:u"]
    assert (saved["version"], saved["architecture"], event["source"]) == (1, platform.machine(), "soft")
    vendor, family = (re.search(rf"{key}\s*: (.*)", open("/proc/cpuinfo").read())[1]
                      for key in ("vendor_id", "cpu family"))
    assert saved["cpu"].startswith(f"{vendor}-{family}-")
    assert (saved["functions"]["steady_work"], saved["functions"]["varying_work"]) == (8000001, 2000001)
    assert sum(saved["functions"].values()) == event["count"]


def test_saving_again_gives_the_same_bytes(base):
    first = base.read_bytes()
    tally("check", "--soft", "--save", base, "--", *UNCHANGED)
    assert base.read_bytes() == first


def test_unchanged_passes_and_a_fifth_of_a_percent_fails_every_time(base):
    for _ in range(10):
        assert "Passed" in check(base, "-e", "instructions:u", "--tolerance", "0%").stdout
        report = check(base, "--tolerance", "0.1%", command=[WORK, 4000000, 1010500], status=1).stdout
        assert re.search(r"instructions:u .* \+21,000 +\+0\.2\d% +regression", report)
        assert re.search(r"\+21,000 +2,000,001 +2,021,001 +varying_work", report)
        assert "steady_work" not in report


def test_tolerance_is_inclusive(base):
    program = [PROGRAMS / "counted_killed"]
    assert "Killed" in check(base, command=program, status=2).stderr
    program = [PROGRAMS / "counted_handled_fault"]  # 410 instructions
    edit(base, lambda baseline: baseline["events"]["instructions:u"].update(count=400))
    check(base, "--tolerance", "2.5%", command=program)
    check(base, "--tolerance", "2.499%", command=program, status=1)
    edit(base, lambda baseline: baseline["events"]["instructions:u"].update(count=0))
    check(base, "--tolerance", "1000%", command=program, status=1)


def test_json_report_of_an_improvement(base):
    report = json.loads(check(base, "--json", command=[WORK, 3000000, 1000000]).stdout)
    event, = report["events"]
    assert report["passed"] and event["verdict"] == "improvement"
    assert event["baseline"] - event["count"] == 2000000
    assert [(each["name"], each["difference"]) for each in report["functions"]] == [("steady_work", -2000000)]


def test_the_event_that_rose_is_named(base):
    tally("check", "--soft", "-e", "branches:u,soft/calls/,page-faults:u", "--save", base, "--", *UNCHANGED)
    report = json.loads(check(base, "--json", "--tolerance", "50%", "-r3", command=[WORK, 9000000, 1000000],
                              status=1).stdout)
    assert {each["name"]: (each["source"], each["verdict"]) for each in report["events"]} == {
        "branches:u": ("soft", "regression"), "soft/calls/": ("soft", "ok"),
        "page-faults:u": ("kernel", "ok")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_baseline_reads_after_an_editor(base, encoding):
    base.write_bytes(("\r\n" + base.read_text().replace("\n", "\r\n\r\n")).encode(encoding))
    check(base, "--tolerance", "0")
    check(base, command=[WORK, 4000000, 1010500], status=1)


@pytest.mark.parametrize("change, words", [
    (lambda baseline: baseline["events"]["instructions:u"].update(source="hardware"),
     "from a hardware counter, and this one would be from the software PMU"),
    (lambda baseline: baseline["events"]["instructions:u"].update(user_only=False), "kernel's share"),
    (lambda baseline: baseline.update(architecture="aarch64"), "from aarch64"),
    (lambda baseline: baseline.update(version=2), "version 2"),
    (lambda baseline: baseline.update(events={}), "'events' must"),
])
def test_what_cannot_be_compared_is_refused(base, change, words):
    edit(base, change)
    assert words in check(base, status=2).stderr


def test_another_cpu_is_noted_for_emulated_counts(base):
    edit(base, lambda baseline: baseline.update(cpu="Some \x1b[2J Chip"))
    assert "CPU was Some \\x1b[2J Chip" in check(base).stdout


def test_a_layout_that_is_not_the_baselines_is_named(base):
    assert json.loads(base.read_text())["layout"] == "fixed" and "layout" not in check(base).stdout
    assert "layout is random and the baseline's was fixed" in check(base, "--aslr", "--save", base).stdout
    note, = json.loads(check(base, "--json").stdout)["notes"]
    assert "layout is fixed and the baseline's was random" in note and "--aslr" in note
    tally("check", "--soft", "-e", "page-faults:u", "--save", base, "true")
    assert "layout" not in json.loads(base.read_text())


def test_a_baseline_of_the_first_release_gates():
    base = DATA / "baselines" / "0.1-handled-fault.json"
    report = check(base, "--tolerance", "0", command=[PROGRAMS / "counted_handled_fault"]).stdout
    assert re.search(r"instructions:u +410 +410 ", report) and "layout" not in report
    assert "first release, which had other addresses" in check(base, status=1).stdout


def test_an_event_that_is_not_counted_never_passes(base, tmp_path):
    assert "no event 'branches:u'" in check(base, "-e", "branches:u", status=2).stderr
    result = tally("check", "-e", "software/config=999/u", "--save", tmp_path / "new", "true", status=125)
    assert "software/config=999/u" in result.stderr and not (tmp_path / "new").exists()
    if has("i386"):
        result = check(base, command=["sh", "-c", f"{PROGRAMS}/i386; true"], status=125)
        assert "32-bit" in result.stderr


@pytest.mark.skipif(SANITIZED, reason="not in a sanitized build: it needs more address space")
def test_a_failure_that_the_translator_may_have_caused_says_so(tmp_path):
    result = run("prlimit", "--as=204800000", TALLY, "check", "--soft", "--save", tmp_path / "base",
                 "sh", "-c", f"{PROGRAMS}/limited memory 180 | grep granted", status=2)
    assert "exited with status" in result.stderr and "hard `ulimit -v`" in result.stderr


def test_a_failure_leaves_the_baseline_alone(base):
    first = base.read_bytes()
    tally("check", "--soft", "--save", base, "--", "false", status=2)
    tally("check", "--soft", "--save", base, "--", "./missing", status=127)
    check(base, "--save", base, command=[WORK, 5000000, 1000000], status=1)
    check(base, "-o", base, status=2)
    assert base.read_bytes() == first and [path.name for path in base.parent.iterdir()] == ["base.json"]


def test_baseline_is_replaced_whole_and_through_a_link(base, tmp_path):
    first = base.read_text()
    (tmp_path / "link").symlink_to(base)
    with open(base) as reader:
        check(base, "--save", tmp_path / "link", command=[WORK, 1, 1])
        assert reader.read() == first
    assert json.loads(base.read_text())["functions"]["steady_work"] == 3


@pytest.mark.parametrize("events, names", [
    (["-e", "instructions/name=work/u", "-e", "branches:u"], ["work", "branches:u"]),
    (["-e", "{instructions,branches}:u"], ["instructions", "branches"]),
])
def test_groups_and_renamed_events_are_counted_again_without_e(tmp_path, events, names):
    base = tmp_path / "base.json"
    tally("check", "--soft", *events, "--save", base, "--", *UNCHANGED)
    first = base.read_text()
    assert json.loads(first)["selection"] == ",".join(events[1::2])
    found = json.loads(check(base, "--json", "--tolerance", "0%", "--save", base).stdout)
    assert [event["name"] for event in found["events"]] == names and base.read_text() == first


def test_it_needs_no_perf_events(tmp_path):
    for option in "--save", "--against":
        run(PROGRAMS / "forbid_tracing", TALLY, "check", option, tmp_path / "base", "--tolerance", "0", "--",
            *UNCHANGED, env=NO_LEAK_CHECK)


def test_input_reaches_the_command(tmp_path):
    tally("check", "--soft", "--save", tmp_path / "base", "--", "grep", "word", input="word\n")


@pytest.mark.parametrize("arguments, words", [
    (["true"], "--save or --against"),
    (["--save", "x"], "needs a command"),
    (["--save", "x", "--tolerance", "0.1", "true"], "not a percentage"),
    (["--save", "x", "--tolerance=-1%", "true"], "not a percentage"),
    (["--save", "x", "-e", "instructions:u,instructions:u", "true"], "twice"),
    (["--save", "-", "true"], "name a file"),
    (["--save", ".", "true"], "not a regular file"),
    (["--against", "missing.json", "true"], "tally check --save"),
])
def test_wrong_usage(tmp_path, arguments, words):
    assert words in tally("check", *arguments, status=2, cwd=tmp_path).stderr
