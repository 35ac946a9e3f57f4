"""tally check on the scripted kernel's hardware counters."""
import json

from scripted import Kernel


def zen(instructions):
    return Kernel("zen3").count("cpu", 1, instructions, type=0)


def check(kernel, *arguments, **options):
    return kernel.run("check", *arguments, "--", "true", **options)


def test_hardware_counts_are_held_to_their_own_kind(tmp_path):
    base = tmp_path / "base.json"
    check(zen(1000000), "--save", base)
    saved = json.loads(base.read_text())["events"]["instructions:u"]
    assert saved == {"count": 1000000, "source": "hardware", "user_only": True}
    check(zen(1001000), "--against", base)
    check(zen(1002000), "--against", base, status=1)
    other = Kernel("cascadelake").count("cpu", 1, 1000000, type=0)
    assert "from the CPU 'AuthenticAMD" in check(other, "--against", base, status=2).stderr


def test_an_event_that_never_gets_a_counter_is_an_error(tmp_path):
    base = tmp_path / "base.json"
    check(zen(1000000), "--save", base)
    starved = zen(1000000).pmu("cpu", counters=1, held=1)
    assert "'instructions:u' could not be counted" in check(starved, "--against", base, status=125).stderr


def test_multiplexed_counts_say_so(tmp_path):
    result = check(zen(1000000).pmu("cpu", counters=1), "-e", "instructions:u,cycles:u", "--json",
                   "--save", tmp_path / "base.json")
    first, _ = json.loads(result.stdout)["events"]
    assert (first["count"], first["estimated"]) == (1000000, True)


def test_both_kinds_of_core_add_up(tmp_path):
    kernel = Kernel("alderlake").count("cpu_core", 1, 600, type=0).count("cpu_atom", 1, 400, type=0)
    event, = json.loads(check(kernel, "--json", "--save", tmp_path / "base.json").stdout)["events"]
    assert (event["name"], event["count"], event["estimated"]) == ("instructions:u", 1000, False)
