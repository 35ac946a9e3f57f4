"""explain, list and machine."""
import json
import sys

import pytest

from support import DATA, TALLY, machine, run, tally


def explain(snapshot, spec, **options):
    return json.loads(tally("explain", "--machine", snapshot, "--json", "--", spec, **options).stdout)


def test_the_corpus_of_perfs_encodings():
    corpus = DATA / "conformance"
    result = run(sys.executable, corpus / "check", TALLY, corpus / "events.jsonl", status=None, timeout=900)
    assert result.stdout == "593 passed, 0 failed, 0 skipped\n"


def test_a_value_that_oring_changes_is_warned_of():
    result = explain(machine("cascadelake"), "cpu/mem-loads,ldlat=30/")
    assert result["events"][0]["config1"] == "0x1f"
    assert "ldlat=30 becomes 31" in result["warnings"][0]
    assert not explain(machine("cascadelake"), "cpu/mem-loads,ldlat=31/")["warnings"]


@pytest.mark.parametrize("typed, usual", [
    ("TASK-CLOCK", "task-clock"), ("CPU/EVENT=0X3C/U", "cpu/event=0x3c/u"), ("llc-LOADS", "LLC-loads"),
    ("R1A", "r1a"), ("UNCORE_IMC/clockticks/", "uncore_imc/clockticks/"), ("MEM:0x10:RW", "mem:0x10:rw"),
    ("Sched:Sched_Switch", "sched:sched_switch"), ("\ufeffcycles,\r\nfaults\r\n", "cycles,faults"),
])
def test_other_spellings_encode_the_same(typed, usual):
    first, second = ([event | {"name": ""} for event in explain(machine("cascadelake"), spec)["events"]]
                     for spec in (typed, usual))
    assert first == second


@pytest.mark.parametrize("head", [  # perf 6.1 takes the colon after each of these
    "r3c/period=1000/", "r3c//", "LLC-loads/name=x/", "4:0x3c/period=1000/",
    "sched:sched_switch/max-stack=2/",
])
def test_a_colon_may_follow_the_terms_of_a_numbered_event(head):
    first, second = ([event | {"name": ""} for event in explain(machine("alderlake"), head + tail)["events"]]
                     for tail in (":u", "u"))
    assert first == second and first[0]["exclude_kernel"]


@pytest.mark.parametrize("head", ["cpu/event=0x3c/", "cycles/period=9/", "cs/period=1/", "mem-loads//"])
def test_but_not_those_of_a_pmu_or_a_named_event(head):
    message = tally("explain", "--machine", machine("cascadelake"), head + ":u", status=2).stderr
    assert "without a ':'" in message


def test_fields_on_a_generic_event_use_the_pmus_own_code():
    assert explain(machine("zen3"), "cpu/cycles,cmask=1/")["events"][0]["config"] == "0x1000076"


def test_a_groups_pin_goes_to_whatever_leads():
    events = explain(machine("alderlake"), "{instructions,topdown-retiring,slots}:D")["events"]
    assert [event.get("pinned", False) for event in events] == [
        event["leader"] == index for index, event in enumerate(events)]


def test_explain_says_what_it_did_and_why():
    text = tally("explain", "--machine", machine("alderlake"), "{cycles,topdown-retiring}").stdout
    for words in ("several kinds of core", "only one PMU in a group", "added: the kernel",
                  "umask             0x80"):
        assert words in text


@pytest.mark.parametrize("name, spec, marked, words", [
    ("cascadelake", "cycles,cpu/evnt=1/", "evnt=1", "did you mean 'event'?"),
    ("cascadelake", "cpu/umask=256/", "umask=256", "the largest is 255"),
    ("cascadelake", "mem-loads:uz", "z", "unknown modifier 'z'"),
    ("cascadelake", "uncore_imx_0/event=1/", "uncore_imx_0", "did you mean 'uncore_imc_0'?"),
    ("cascadelake", "{cycles,faults", "", "closing '}'"),
    ("alderlake", "cpu/cycles/", "cpu", "cpu_atom"),
    ("vm", "sched:sched_swich", "sched:sched_swich", "did you mean 'sched:sched_switch'?"),
    ("power10", "hv_24x7/HPM_CCYC,core=5/", "HPM_CCYC", "needs a value for domain"),
])
def test_errors_give_position_cause_and_remedy(name, spec, marked, words):
    error = tally("explain", "--machine", machine(name), "--", spec, status=2).stderr
    _, quoted, marks = error.splitlines()
    assert quoted[marks.index("^"):marks.rindex("^") + 1] == marked
    assert words in error


def test_list_names_parameters_and_everything_listed_parses():
    events = json.loads(tally("list", "--machine", machine("power10"), "--json").stdout)["events"]
    by_name = {event["name"]: event for event in events}
    assert by_name["hv_24x7/HPM_CCYC,domain=?,core=?/"]["parameters"] == ["domain", "core"]
    names = [event["name"].replace("?", "1") for event in events
             if event["kind"] not in ("breakpoint", "vendor")]
    assert len(explain(machine("power10"), ",".join(names))["events"]) == len(names)


def test_list_patterns():
    def listed(pattern):
        return tally("list", "--machine", machine("vm"), "--raw-dump", pattern).stdout.split()

    assert listed("sched:*wak*") == ["sched:sched_wakeup", "sched:sched_waking"]
    assert listed("msr") == ["msr/smi/", "msr/tsc/"]
    assert listed("tool") == ["duration_time", "user_time", "system_time"]
    assert "soft/taken-branches/" in listed("soft")


def test_a_snapshot_of_this_machine_replays_it(tmp_path):
    snapshot = tmp_path / "here.sysfs"
    tally("machine", "-o", snapshot)
    assert snapshot.read_text().startswith("# cpuid: ")
    kinds = ["hardware", "software", "tracepoint", "--raw-dump"]
    assert tally("list", "--machine", snapshot, *kinds).stdout == tally("list", *kinds).stdout
    assert tally("machine", "--machine", snapshot).stdout == snapshot.read_text()


@pytest.mark.parametrize("path", sorted((DATA / "machines").glob("*.sysfs")), ids=lambda path: path.stem)
def test_stored_snapshots_open_whole(path):
    assert set(tally("machine", "--machine", path).stdout.splitlines()) == set(path.read_text().splitlines())


def test_a_snapshot_that_the_first_release_wrote_serves():
    explained = tally("explain", "--machine", machine("0.1-captured"), "--json", "msr/tsc/").stdout
    assert [(event["pmu"], event["type"]) for event in json.loads(explained)["events"]] == [("msr", 9)]


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    lambda text: text.expandtabs().rstrip().encode(),
])
def test_snapshots_as_people_save_them(tmp_path, save):
    (tmp_path / "saved").write_bytes(save(machine("alderlake").read_text()))
    assert (tally("machine", "--machine", tmp_path / "saved").stdout
            == tally("machine", "--machine", machine("alderlake")).stdout)


@pytest.mark.parametrize("text, words", [
    ("", "not a machine snapshot"),
    ("# cpuid: x\nhello\n", "line 2"),
    ("bus/event_source/devices/cpu/type\t4\nbus/event_source/devices/cpu/type\t5\n", "lines 1 and 2"),
    ("bus/event_source/devices/cpu/type\tfour\n", "not a number"),
])
def test_bad_snapshots(tmp_path, text, words):
    (tmp_path / "bad").write_text(text)
    assert words in tally("explain", "--machine", tmp_path / "bad", "cycles", status=2).stderr
