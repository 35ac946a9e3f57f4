"""`tally stat --soft` as its user meets it."""
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from probes import need
from soft_support import (EVENT_SETS, NO_LEAK_CHECK, assert_unchanged, by_hand, native, needs_translator,
                          translated)
from support import BUILD, PROGRAMS, TALLY, need_program, need_root, tally

pytestmark = needs_translator

BRANCHES = PROGRAMS / "counted_branch_kinds"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
HASHES_ADDRESSES = "print(len({id(object()) % 1009 for _ in range(10)}), hex(id([])))"


def expected(name, events=EVENT_SETS["all"]):
    return {event: by_hand(name)[event] for event in events}


def json_rows(*arguments):
    return [json.loads(line) for line in tally("stat", "-j", *arguments).stderr.splitlines()
            if line.startswith("{")]


@pytest.fixture
def public():
    """A copy of tally that any user can run, wherever the build is."""
    need_root()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in [BRANCHES, *BUILD.glob("tally*")]:
            if program.is_file():
                shutil.copy(program, folder)
        yield Path(folder)


def test_where_perf_events_and_ptrace_are_forbidden():
    confined = {"launcher": (PROGRAMS / "forbid_tracing", TALLY), "env": NO_LEAK_CHECK}
    for name in "branch_kinds", "handled_fault", "exec", "rewrites_itself":
        assert translated(PROGRAMS / f"counted_{name}", **confined).counts == expected(name)
    script = ["sh", "-c", "echo a | cat"]
    assert_unchanged(native(*script), translated(*script, **confined))


def test_where_mappings_grow_upwards():
    legacy = [need_program("setarch"), "--addr-compat-layout"]
    need("personality")
    outcome = translated(BRANCHES, launcher=[*legacy, TALLY], timeout=30)
    assert outcome.counts == expected("branch_kinds")
    script = [*legacy, "sh", "-c", "echo a | cat"]
    assert_unchanged(native(*script), translated(*script, timeout=30))


def test_without_root(public):
    outcome = translated(public / BRANCHES.name, launcher=[public / "tally"], **NOBODY)
    assert outcome.counts == expected("branch_kinds")


def test_setuid_program_keeps_its_privilege_and_is_marked_partial(public):
    os.chmod(shutil.copy(need_program("id"), public), 0o4755)
    if native(public / "id", "-u", **NOBODY).stdout != b"0\n":
        pytest.skip("a resource limit or sandbox is in the way: setuid has no effect")
    for command in [public / "id", "-u"], ["sh", "-c", f"{public}/id -u; true"]:
        outcome = translated(*command, launcher=[public / "tally"], **NOBODY)
        assert (outcome.stdout, outcome.partial) == (b"0\n", True)
        assert "setuid" in outcome.stderr


def test_unreadable_program_runs_and_is_marked_partial(public):
    os.chmod(shutil.copy(need_program("echo"), public), 0o711)
    outcome = translated(public / "echo", "ran", launcher=[public / "tally"], **NOBODY)
    assert (outcome.stdout, outcome.partial) == (b"ran\n", True)


def test_exe_of_another_process_is_found_from_its_folder():
    in_folder = "import os; print(os.readlink('exe', dir_fd=os.open(f'/proc/{os.getppid()}', os.O_PATH)))"
    script = ["sh", "-c", 'cd /proc/$$; readlink exe ./exe; cmp exe /bin/sh; "$0" -Sc "$1"; true',
              sys.executable, in_folder]
    natively = native(*script)
    assert natively.stdout.decode().split() == [os.path.realpath("/bin/sh")] * 3
    assert_unchanged(natively, translated(*script))


def test_32_bit_program_runs_and_is_marked_partial():
    need("i386")
    for command in [PROGRAMS / "i386"], ["sh", "-c", PROGRAMS / "i386"]:
        outcome = translated(*command)
        assert (outcome.stdout, outcome.status, outcome.partial) == (b"32\n", 3, True)
        assert "32-bit" in outcome.stderr


def test_program_that_uses_gs_is_marked_partial():
    outcome = translated(PROGRAMS / "scenarios_static", "run", "gs_is_set_by_system_call")
    assert (outcome.status, outcome.partial) == (0, True) and "gs" in outcome.stderr


@pytest.mark.parametrize("command", [
    [sys.executable, "-S", "-c", HASHES_ADDRESSES],
    ["sort", __file__],
    [PROGRAMS / "scenarios_pie", "run", "clock_is_read_for_a_while"],
], ids=["python", "sort", "clock"])
def test_every_run_gives_the_same_counts(command):
    first, *others = (translated(*command, env={"PYTHONHASHSEED": "0"}) for _ in range(5))
    assert first.status == 0 and others == [first] * 4


def test_aslr_keeps_randomisation():
    command = [need_program("python3"), "-S", "-c", HASHES_ADDRESSES]
    if native(*command).stdout == native(*command).stdout:
        pytest.skip("address randomisation is off here")
    assert translated(*command, flags=["--aslr"]).stdout != translated(*command, flags=["--aslr"]).stdout


@pytest.mark.parametrize("command", [
    [PROGRAMS / "counted_long_block"],
    ["sort", __file__],
    ["perl", "-e", "print join ' ', map { $_ * $_ } 1 .. 100"],
], ids=["long_block", "sort", "perl"])
def test_a_full_code_cache_changes_nothing(command):
    def with_cache(kibibytes):
        return translated(*command, env={"TALLY_SOFT_CACHE_KB": kibibytes, "PERL_HASH_SEED": "0"})

    small = with_cache("000064")
    assert small.status == 0 and not small.partial and small == with_cache("065536")


@pytest.mark.parametrize("linking", ["pie", "large"])
@pytest.mark.parametrize("name", ["hundreds_of_threads_at_once", "threads_signal_each_other",
                                  "code_changes_while_other_threads_run", "returns_under_a_timer"])
def test_a_full_code_cache_with_threads_or_signals(name, linking):
    command = [PROGRAMS / f"scenarios_{linking}", "run", name]
    assert_unchanged(native(*command), translated(*command, env={"TALLY_SOFT_CACHE_KB": "64"}))


def test_killed_from_outside_it_still_reports():
    spinner = "import os\nsum(range(10 ** 6))\nprint(os.getpid(), flush=True)\nwhile True: pass"
    with subprocess.Popen([TALLY, "stat", "--soft", "-x,", "-e", "instructions:u", need_program("python3"),
                           "-c", spinner], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        os.kill(int(process.stdout.readline()), signal.SIGKILL)
        report = process.communicate(timeout=60)[1]
    count, = (line.split(",")[0] for line in report.splitlines() if ",instructions:u," in line)
    assert process.returncode == 137 and int(count) > 10 ** 7


def test_a_background_child_outlives_tally(tmp_path):
    os.mkfifo(tmp_path / "go")
    translated("sh", "-c", "(read line < go; /bin/echo $line > part; mv part done) > /dev/null 2>&1 &",
               cwd=tmp_path)
    (tmp_path / "go").write_text("later\n")
    deadline = time.monotonic() + 60
    while not (tmp_path / "done").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert (tmp_path / "done").read_text() == "later\n"


def test_scripts_and_commands_that_cannot_run(tmp_path):
    (tmp_path / "script").write_text("#!/bin/sh\necho $0 $1\n")
    (tmp_path / "bare").write_text("echo bare $1\n")
    tally("stat", "--soft", "./script", status=126, cwd=tmp_path)
    tally("stat", "--soft", "no-such-command", status=127)
    for name in "script", "bare":
        os.chmod(tmp_path / name, 0o755)
        outcome = translated(name, "word", env={"PATH": f"{tmp_path}:/bin"})
        assert outcome.stdout.endswith(f"{name} word\n".encode()) and not outcome.partial


def test_counts_are_labelled_and_no_cycles_are_invented():
    report = tally("stat", "--soft", "-e", "instructions:u,task-clock", BRANCHES).stderr
    assert "emulated" in report and "translation" in report
    rows = json_rows("-e", "soft/instructions/u,page-faults,cycles:u", BRANCHES)
    assert float(rows[0]["counter-value"]) == by_hand("branch_kinds")["instructions"]
    assert float(rows[1]["counter-value"]) > 0
    if not any(Path("/sys/bus/event_source/devices").glob("cpu*")):
        assert rows[2]["counter-value"] == "<not supported>"


def test_repeats_count_the_same():
    row, = json_rows("--soft", "-r", "3", "-e", "branches:u", BRANCHES)
    assert (float(row["counter-value"]), row["variance"]) == (by_hand("branch_kinds")["branches"], 0)


def test_intervals_add_up_to_the_total():
    rows = json_rows("--soft", "-I", "50", "-e", "instructions:u", PROGRAMS / "counted_past_32_bits")
    counts = [float(row["counter-value"]) for row in rows if row["counter-value"][0] != "<"]
    assert len(counts) > 3 and sum(counts) == by_hand("past_32_bits")["instructions"]


def test_control_turns_counting_on_and_off(tmp_path):
    for name in "control", "ack":
        os.mkfifo(tmp_path / name)
    work = PROGRAMS / "adjustable"
    script = (f"say() {{ echo $1 > control; head -c 5 ack > /dev/null; }}; {work} 1 30000000; say enable; "
              f"{work} 1 10000000; say disable; {work} 1 40000000")
    outcome = translated("sh", "-c", script, events=["instructions"], cwd=tmp_path,
                         flags=["-D", "-1", "--control", "fifo:control,ack"])
    assert 20e6 < outcome.counts["instructions"] < 22e6  # the shell and its helpers take the rest


def test_it_is_chosen_where_the_kernel_cannot_count():
    result = native(PROGRAMS / "forbid_tracing", TALLY, "stat", "-j", "-e", "instructions", BRANCHES,
                    env=NO_LEAK_CHECK)
    row = json.loads(result.stderr.splitlines()[0])
    assert float(row["counter-value"]) == by_hand("branch_kinds")["instructions"]
    assert "emulated" in row["note"]


def test_each_thread_has_its_own_count():
    rows = json_rows("--soft", "--per-thread", "-e", "instructions:u", PROGRAMS / "counted_thread")
    assert sorted(float(row["counter-value"]) for row in rows) == [210, 606]


@pytest.mark.parametrize("target", [["-a"], ["-p", str(os.getpid())]], ids=["all", "process"])
def test_it_cannot_attach(target):
    result = tally("stat", "--soft", *target, "-e", "instructions:u", "true", status=None)
    assert result.returncode in (2, 125) and "software PMU" in result.stderr


def test_tally_measures_itself():
    inner = [TALLY, "stat", "--soft", "-x,", "-o", "/dev/stdout", "-e", "instructions:u", BRANCHES]
    outcome = translated(*inner, env=NO_LEAK_CHECK)
    assert outcome.status == 0 and b"2604,,instructions:u" in outcome.stdout
