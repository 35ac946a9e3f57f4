"""Which names mean a model, when, and with which caches."""
import json

import pytest

from counting import parse
from probes import has
from soft_support import needs_translator
from support import PROGRAMS, TALLY, run, tally

WORK = [PROGRAMS / "adjustable", 1000, 1000]
MODELLED = ["cycles", "branch-misses", "L1-dcache-loads", "L1-dcache-load-misses", "L1-dcache-stores",
            "L1-dcache-store-misses", "L1-icache-load-misses", "LLC-loads", "LLC-load-misses", "LLC-stores",
            "LLC-store-misses", "cache-references", "cache-misses", "dTLB-load-misses"]
HINT = "models cycles and misses"

without_pmu = pytest.mark.skipif(has("pmu"), reason="this machine has a PMU")


def explain(*arguments, **options):
    return json.loads(tally("explain", "--json", *arguments, **options).stdout)["events"]


def stat(*arguments, **options):
    return {row["event"]: row for row in parse(tally("stat", "-j", *arguments, *WORK, **options).stderr)}


def modelled(rows):
    return [name for name, row in rows.items() if row.get("modelled")]


def test_generic_names_mean_the_models_only_when_asked():
    names = ",".join(MODELLED)
    aliases = [event["config"] for event in explain(",".join(f"soft/{name}/" for name in MODELLED))]
    assert len(set(aliases)) == len(MODELLED)
    for events in (explain("--soft", names), explain("--source=soft", names),
                   explain(names, env={"TALLY_SOURCE": "soft"})):
        assert [(event["name"], event["config"], event["modelled"]) for event in events] == [
            (name, config, True) for name, config in zip(MODELLED, aliases)]
    for spelling in names, names.upper(), names.lower():
        assert not any("modelled" in event or event["pmu"] == "soft" for event in explain(spelling))


@pytest.mark.parametrize("other, usual", [
    ("cpu-cycles", "cycles"), ("cycles:uP", "cycles"), ("CYCLES", "cycles"), ("soft/cpu-cycles/", "cycles"),
    ("l1d", "L1-dcache-loads"), ("L1-data-read-miss", "L1-dcache-load-misses"),
    ("L1-dcache-misses", "L1-dcache-load-misses"), ("l1-d-write-ops", "L1-dcache-stores"),
    ("l1i-miss", "L1-icache-load-misses"), ("L2-store-misses", "LLC-store-misses"),
    ("soft/Data-TLB-misses/", "dTLB-load-misses")])
def test_perfs_other_spellings(other, usual):
    first, second = explain("--soft", f"{other},{usual}")
    assert (first["name"], first["config"], first["modelled"]) == (other, second["config"], True)


def test_events_without_a_model_stay_the_kernels():
    events = explain("--soft", "ref-cycles,iTLB-load-misses,dTLB-loads,L1-icache-loads,LLC-prefetches")
    assert not any(event["pmu"] == "soft" for event in events)


def test_the_list_says_which_are_modelled():
    events = json.loads(tally("list", "--json", "soft").stdout)["events"]
    assert [event["name"] for event in events if event.get("modelled")] == [f"soft/{n}/" for n in MODELLED]
    assert {"soft/syscalls/", "soft/atomics/", "soft/string-bytes/"} <= {event["name"] for event in events}
    assert tally("list", "soft").stdout.count("[Software PMU event; modelled]") == len(MODELLED)


def test_a_wrong_tracepoint_is_not_taken_for_the_count_of_system_calls():
    assert "modifier" not in tally("explain", "syscalls:sys_enter_nothing", status=None).stderr
    assert explain("syscalls:u")[0]["pmu"] == "soft"


@needs_translator
def test_the_default_events_need_d_for_the_models():
    assert modelled(stat("--soft")) == []
    assert "add -d" in tally("stat", "--soft", *WORK).stderr
    assert "add -d" not in tally("stat", "--soft", "-d", *WORK).stderr
    assert modelled(stat("--soft", "-d")) == ["cycles", "branch-misses", "L1-dcache-loads",
                                              "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"]
    rows = stat("--soft", "-ddd")
    assert sorted(modelled(rows)) == sorted(MODELLED)
    assert all(float(rows[name]["counter-value"]) > 0 for name in MODELLED)


@needs_translator
def test_the_other_commands_keep_their_default_events(tmp_path):
    for command in (["check", "--save", "base.json", *WORK], ["compare", "-r3", "true", "true"],
                    ["record", *WORK]):
        result = tally(command[0], "--soft", *command[1:], cwd=tmp_path)
        assert "model" not in result.stdout + result.stderr


@needs_translator
@pytest.mark.parametrize("others", ["instructions", "calls", "soft/branch-misses/"])
def test_running_on_the_software_pmu_does_not_turn_on_a_model(others):
    assert not {"cycles", "LLC-loads"} & set(modelled(stat("-d", "-e", f"{others},cycles")))


@needs_translator
@without_pmu
@pytest.mark.parametrize("command, status", [
    (["stat", "-e", "cycles"], 0), (["stat", "-e", "instructions,cache-misses"], 0),
    (["check", "--save", "base.json", "-e", "instructions,cycles"], 125),
    (["compare", "-e", "cycles", "true"], 125), (["record", "-e", "branch-misses"], 125),
    (["cpc", "cycles-user-1000"], 125)])
def test_an_unsupported_event_points_to_the_models(tmp_path, command, status):
    said = tally(*command, "--", "true", status=status, cwd=tmp_path).stderr
    assert HINT in said and "--soft" in said and "modelled" not in said


@needs_translator
@without_pmu
def test_the_perf_link_names_the_variable(tmp_path):
    (tmp_path / "perf").symlink_to(TALLY)
    for command in "stat", "record":
        said = run(tmp_path / "perf", command, "-e", "cycles", "true", cwd=tmp_path).stderr
        assert "TALLY_SOURCE=soft" in said and "modelled" not in said
    assert "modelled" in run(tmp_path / "perf", "stat", "-e", "cycles", "true",
                             env={"TALLY_SOURCE": "soft"}).stderr


@needs_translator
def test_sampled_branches_do_not_turn_on_a_model(tmp_path):
    assert "modelled" not in tally("record", "-b", "-e", "cycles:u", *WORK, cwd=tmp_path).stderr


@needs_translator
@pytest.mark.parametrize("option, event", [
    ("--D1", "L1-dcache-load-misses"), ("--I1", "L1-icache-load-misses"), ("--LL", "cache-misses")])
def test_a_smaller_cache_misses_more(option, event):
    def count(*shape):
        return float(stat("--soft", "-e", event, *shape)[event]["counter-value"])

    assert count(f"{option}=1024,2,64") == count(option, "1K,2,64") > count()
    assert count("--I1=32KiB,8,64", "--D1=32768,8,64", "--LL=8m,16,64") == count()


@needs_translator
@pytest.mark.parametrize("shape, words", [
    ("", "SIZE,WAYS,LINE"), ("32K", "SIZE,WAYS,LINE"), ("32K,8", "SIZE,WAYS,LINE"), ("K,8,64", "SIZE,WAYS"),
    ("32K,8,64,", "SIZE,WAYS,LINE"), ("32K,8K,64", "SIZE,WAYS,LINE"), ("-32K,8,64", "SIZE,WAYS,LINE"),
    ("32K,8,48", "a line must"), ("32K,0,64", "ways"), ("32K,4294967304,64", "ways"),
    ("0,8,64", "power of two"), ("48K,8,64", "power of two"), ("4194336K,8,64", "at most"),
    ("32M,8,64", "at most")])
def test_a_wrong_shape_is_named(shape, words):
    said = tally("stat", "--soft", "-e", "cycles", f"--D1={shape}", "true", status=2).stderr
    assert f"--D1 cannot be '{shape}'" in said and words in said


@needs_translator
@pytest.mark.parametrize("command", [["stat"], ["check", "--save", "base.json"], ["compare", "true"],
                                     ["record"], ["cpc", "instructions-user-1000"]])
def test_a_shape_that_nothing_would_use_is_refused(tmp_path, command):
    said = tally(*command, "--soft", "--LL=1M,16,64", "--", "true", status=2, cwd=tmp_path).stderr
    assert "no event is modelled" in said and not list(tmp_path.iterdir())
