"""tally run: a program's own perf_event_open, against hand counts and the real kernel."""
import errno
import json
import re
import signal
import struct
import subprocess

import pytest

from probes import has, need
from soft_support import SOURCES, by_hand, needs_translator
from support import PROGRAMS, ROOT, SANITIZED, TALLY, need_program, run, tally

pytestmark = needs_translator

RUN = (TALLY, "run", "--soft")
SCENARIOS = PROGRAMS / "own_events"
KNOWN = PROGRAMS / "counted_branch_kinds"
EMULATED, USER_ONLY, INFLATED, MODELLED = 1, 2, 8, 16
unsanitized = pytest.mark.skipif(SANITIZED, reason="not in a sanitized build: the command would be sanitized")


def scenarios(kind):
    text = "".join(path.read_text() for path in sorted(SOURCES.glob("own_events/*.c")))
    return re.findall(rf"(?m)^{kind}\((\w+)\)", text)


def filtered(code=errno.EPERM):
    return PROGRAMS / "without_perf_events", code


@pytest.mark.parametrize("launcher, flags", [((), ()), ((), ("--models",)), (filtered(), ())])
def test_counts_between_enable_and_disable_are_exact(launcher, flags):
    expected = re.search(r"instructions=(\d+) branches=(\d+)", (SOURCES / "own_events/by_hand.S").read_text())
    result = run(*launcher, *RUN, *flags, "--", PROGRAMS / "own_by_hand", text=False)
    assert struct.unpack("3Q", result.stdout) == (2, *map(int, expected.groups()))
    assert result.stderr == b""


@pytest.mark.parametrize("name", scenarios("RULE_SCENARIO"))
def test_the_kernel_keeps_the_rules(name):
    need("software")
    run(SCENARIOS, "run", name, env={"KERNEL_EVENTS": "1"})


@pytest.mark.parametrize("name", scenarios("RULE_SCENARIO") + scenarios("SCENARIO"))
@pytest.mark.parametrize("flags", [(), ("--repeatable",)])
def test_scenario(name, flags):
    assert run(*RUN, *flags, SCENARIOS, "run", name).stderr == ""


@pytest.mark.parametrize("code", [errno.EPERM, errno.EACCES, errno.ENOSYS])
@pytest.mark.parametrize("name", scenarios("FILTERED_SCENARIO"))
def test_scenario_where_the_kernel_refuses_every_event(name, code):
    assert run(*filtered(code), *RUN, SCENARIOS, "run", name, env={"REFUSAL": str(code)}).stderr == ""


@pytest.mark.parametrize("seed", range(20))
def test_random_calls_on_mixed_groups_do_what_the_kernel_does(seed):
    need("software")
    expected = run(PROGRAMS / "event_sequence", seed, "kernel").stdout
    assert "units" in expected
    assert run(*RUN, PROGRAMS / "event_sequence", seed, "mixed").stdout == expected


def test_the_caches_take_their_shape_and_are_warm_with_models():
    """The program loads 1,024 lines, opens its event, and loads them 100 times more."""
    command = ("--D1=128K,8,64", "--", SCENARIOS, "run", "print_misses")
    assert 1024 <= int(run(*RUN, *command).stdout) < 1074
    assert int(run(*RUN, "--models", *command).stdout) < 50


def test_times_follow_the_count_in_a_repeatable_run():
    result = run(*RUN, "--repeatable", SCENARIOS, "run", "print_instructions_and_times")
    instructions, enabled, running = map(int, result.stdout.split())
    assert 2_000_000 < instructions == enabled == running


def test_models_that_start_late_in_another_process_are_pointed_out():
    command = ("--", SCENARIOS, "run", "model_a_running_child")
    assert "add --models" in run(*RUN, *command).stderr
    result = run(*RUN, "--models", *command)
    assert 102_400 <= int(result.stdout) < 103_400 and result.stderr == ""


@pytest.mark.parametrize("events", ["instructions,branches", "{instructions,task-clock,branches,cycles}",
                                    "{task-clock,instructions,branches}"])
def test_perf_stat_counts_its_child_exactly(events):
    need("software")
    result = run(*RUN, need_program("perf"), "stat", "-x,", "-e", events, KNOWN)
    rows = [line.split(",") for line in result.stderr.splitlines()]
    counts = {row[2].removesuffix(":u"): float(row[0]) for row in rows}
    assert all(counts.values())
    for event in "instructions", "branches":
        assert counts[event] == by_hand("branch_kinds")[event]


def test_papi_counts_its_presets():
    presets = ROOT / "examples" / "papi-presets.csv"
    names = re.findall(r"PRESET,(\w+)", presets.read_text())
    command = (*RUN, "--cpu-model", "x86-64-v2", need_program("papi_command_line"))
    counts = {}
    for name in names[:2], names[2:6], names[6:9], names[9:]:
        result = run(*command, *name, env={"PAPI_CSV_EVENT_FILE": str(presets)})
        counts |= {key: int(value) for key, value in re.findall(r"(PAPI_\w+) : \s*(\d+)", result.stdout)}
    assert list(counts) == names
    assert counts["PAPI_TOT_INS"] > counts["PAPI_BR_INS"] > counts["PAPI_BR_MSP"] > 0
    assert counts["PAPI_L1_DCM"] == counts["PAPI_L1_LDM"] + counts["PAPI_L1_STM"]


@unsanitized
def test_tally_stat_on_the_kernel_marks_what_run_answers():
    result = run(*RUN, TALLY, "stat", "--source", "kernel", "-j", "-e", "instructions,cycles", KNOWN)
    instructions, cycles = map(json.loads, result.stderr.splitlines()[:2])
    assert float(instructions["counter-value"]) == by_hand("branch_kinds")["instructions"]
    assert "emulated" in instructions["note"] and "modelled" in cycles["note"]


@unsanitized
@pytest.mark.parametrize("launcher", [(), filtered()])
def test_the_library_marks_its_readings(launcher):
    result = run(*launcher, *RUN, PROGRAMS / "own_readings", "{branches,cycles,task-clock:u}")
    branches, cycles, clock = ([int(word) for word in line.split()] for line in result.stdout.splitlines())
    assert 1_000_000 < branches[0] < 1_000_100 and branches[1:] == [0, EMULATED | USER_ONLY]
    assert cycles[0] > 0 and cycles[1:] == [0, EMULATED | USER_ONLY | MODELLED]
    assert clock[0] > 0 and clock[1:] == [0, INFLATED | (EMULATED if launcher or not has("software") else 0)]
    assert "# emulated" in result.stderr and "# modelled" in result.stderr


@unsanitized
def test_the_library_points_here():
    remedy = run(*filtered(), PROGRAMS / "own_readings", "instructions", status=1).stderr
    assert "tally run --soft" in remedy and remedy.count("--soft") == 1


def test_the_command_has_its_own_environment_output_and_status():
    script = ("sh", "-c", "env; ls /proc/self/fd; echo said >&2; exit 7")
    native, translated = run(*script, status=7), run(*RUN, *script, status=7)
    assert (translated.stdout, translated.stderr) == (native.stdout, native.stderr)
    assert run(*RUN, "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL).stderr == ""
    assert "cannot run" in run(*RUN, "no-such-program", status=127).stderr


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1"])
def test_signals_are_passed_on(name):
    script = f"trap 'exit 9' {name}; echo ready; while :; do :; done"
    number = signal.Signals["SIG" + name]
    with subprocess.Popen([*RUN, "sh", "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(number)
        assert process.wait(60) == 9


def test_what_runs_natively_is_pointed_out():
    need("i386")
    assert "32-bit" in run(*RUN, PROGRAMS / "i386", status=None).stderr


@pytest.mark.parametrize("words, advice", [(["true"], "add --soft"), (["--soft"], "no command"),
                                           (["--soft", "--D1=3", "true"], "SIZE,WAYS,LINE")])
def test_wrong_usage(words, advice):
    assert advice in tally("run", *words, status=2).stderr


@unsanitized
def test_a_gate_within_does_not_take_its_counts_for_the_hardwares(tmp_path):
    result = run(*RUN, TALLY, "check", "--source", "kernel", "--save", tmp_path / "base", "true", status=2)
    assert "answered by `tally run`" in result.stderr and not (tmp_path / "base").exists()
