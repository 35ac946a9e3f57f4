"""check and compare on modelled events."""
import json
import re

import pytest

from soft_support import needs_translator
from support import DATA, PROGRAMS, TALLY, run

WORK = PROGRAMS / "adjustable"
UNCHANGED = [WORK, 4000000, 1000000]
SLOWER = [WORK, 4000000, 2000000]
USUAL = {"version": 1, "I1": "32768,8,64", "D1": "32768,8,64", "LL": "8388608,16,64"}

pytestmark = needs_translator


def tally(*arguments, **options):
    """pytest changes this variable between a fixture and its test, which moves the stack."""
    return run(TALLY, *arguments, env={"PYTEST_CURRENT_TEST": ""}, **options)


def save(path, events, *options):
    tally("check", "--soft", "-e", events, *options, "--save", path, "--", *UNCHANGED)
    return json.loads(path.read_text())


def check(path, *options, command=UNCHANGED, status=0):
    return tally("check", "--against", path, *options, "--", *command, status=status)


@pytest.fixture
def base(tmp_path):
    return tmp_path / "base.json"


def test_a_baseline_holds_the_model_and_each_events_functions(base):
    saved = save(base, "cycles,L1-dcache-load-misses,instructions:u")
    cycles, misses, instructions = saved["events"].values()
    assert (saved["version"], saved["model"]) == (2, USUAL)
    assert cycles["modelled"] and list(instructions) == ["count", "source", "user_only"]
    assert sum(saved["functions"].values()) == instructions["count"]
    assert sum(misses["functions"].values()) == misses["count"] > 0
    assert sum(cycles["functions"].values()) == pytest.approx(cycles["count"], rel=0.001)
    assert cycles["functions"]["steady_work"] == pytest.approx(4 * cycles["functions"]["varying_work"], 0.01)
    assert "Passed" in check(base, "--soft", "--tolerance", "0%").stdout


def test_exact_events_need_no_model(base):
    saved = save(base, "instructions:u,soft/syscalls/")
    calls = saved["events"]["soft/syscalls/"]
    assert saved["version"] == 1 and "model" not in base.read_text().replace(str(WORK), "")
    assert sum(calls["functions"].values()) == calls["count"] > 0


def test_a_regression_is_placed_in_its_own_event(base):
    save(base, "cycles,soft/syscalls/")
    text = check(base, "--soft", command=SLOWER, status=1).stdout
    assert re.search(r"cycles \(modelled\) +before +after +function\n.*varying_work", text)
    assert text.count("before") == 1 and "cycles is modelled" in text and "--LL=8388608,16,64" in text
    assert "cycles (modelled)" in check(base, "--soft", "--markdown", command=SLOWER, status=1).stdout
    report = json.loads(check(base, "--soft", "--json", command=SLOWER, status=1).stdout)
    cycles, calls = report["events"]
    assert report["model"] == USUAL and cycles["modelled"] and "modelled" not in calls
    assert cycles["functions"][0]["difference"] == pytest.approx(cycles["count"] - cycles["baseline"], 0.01)
    assert (report["functions"][0]["name"], report["functions"][0]["difference"]) == ("varying_work", 2000000)


def test_another_geometry_is_refused_with_the_options_to_give(base):
    save(base, "cycles,instructions:u", "--D1=16K,4,32", "--LL=1M,8,32")
    assert "give --D1=16384,4,32 --LL=1048576,8,32," in check(base, "--soft", status=2).stderr
    options = ["--soft", "--D1=16384,4,32", "--LL=1048576,8,32"]
    assert "give --I1=32768,8,64," in check(base, *options, "--I1=64K,8,64", status=2).stderr
    check(base, *options, "--tolerance", "0%")
    check(base, "--soft", "-e", "instructions:u")


def test_a_model_is_never_held_against_hardware(base):
    saved = save(base, "cycles")
    assert re.search("is modelled.*hardware counter\n.*give --soft", check(base, status=2).stderr)
    del saved["model"]
    saved["events"]["cycles"] = {"count": 5000, "source": "hardware", "user_only": True}
    base.write_text(json.dumps(saved | {"version": 1}))
    assert "hardware counter, and this one would be modelled" in check(base, "--soft", status=2).stderr


def test_an_unknown_model_is_refused(base):
    base.write_text(json.dumps(save(base, "cycles") | {"model": USUAL | {"version": 1000}}))
    assert re.search("version 1000 of the model.*\n.*newer tally", check(base, "--soft", status=2).stderr)


def test_a_stored_baseline_is_held_to_its_own_model():
    result = check(DATA / "baselines" / "version-2.json", "--soft", "--D1=16K,4,64", "--json",
                   "--tolerance", "0%", command=[PROGRAMS / "counted_branch_kinds"])
    report = json.loads(result.stdout)
    assert report["model"]["version"] == 1 and {event["verdict"] for event in report["events"]} == {"ok"}


@pytest.mark.parametrize("event", ["cycles:k", "instructions:k"])
def test_the_kernels_share_is_refused(base, event):
    assert "user space" in tally("check", "--soft", "-e", event, "--save", base, "true", status=125).stderr


def test_compare_by_function():
    arguments = ["compare", "--soft", "-r3", "--by", "sym",
                 *(" ".join(map(str, command)) for command in (UNCHANGED, SLOWER))]
    text = tally(*arguments, "-e", "cycles").stdout
    assert re.search(r"cycles \(modelled\) +before +after +function\n.*varying_work", text)
    assert text.count("before") == 1 and "cycles is modelled" in text
    assert tally(*arguments, "-e", "cycles,branches").stdout.count("varying_work") == 2
    report = json.loads(tally(*arguments, "-e", "cycles", "--json", "--I1=64K,8,64").stdout)
    old, new = (command["measures"][2] for command in report["commands"])
    assert new["modelled"] and new["stddev"] == 0 and report["model"] == USUAL | {"I1": "65536,8,64"}
    assert new["functions"][0]["difference"] == pytest.approx(new["mean"] - old["mean"], rel=0.01)
    assert report["commands"][1]["functions"][0]["difference"] == 2000000
