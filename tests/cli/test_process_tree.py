"""A child that outlives the command makes every count and sample partial, and is itself left alone."""
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from counting import WORK, parse, started
from probes import need
from soft_support import needs_translator
from support import PROGRAMS, TALLY, need_program, run, tally

OUTLIVED = "a child outlived the command"
KERNEL = pytest.param(["--source=kernel", "-e", "faults"], id="kernel")
SOFT = pytest.param(["--soft", "-e", "instructions:u"], id="soft", marks=needs_translator)

# Each reads descriptor 3, and so lasts until the test closes tally's standard input.
SURVIVORS = {"background": "cat <&3 &", "double fork": "(cat <&3 &) &  wait", "setsid": "setsid -f cat <&3"}


def with_survivor(*arguments, how="background", folder=None):
    """What tally prints, on both streams, for a command whose child is still there afterwards."""
    if "--soft" not in arguments:
        need("software")
    script = f"exec 3<&0 >/dev/null 2>&1; {SURVIVORS[how]}"
    with started(TALLY, *arguments, "--", "sh", "-c", script, cwd=folder) as process:
        text = process.stdout.read() + process.stderr.read()
        process.wait(60)
        os.write(process.stdin.fileno(), b"this fails if nobody is left to read it")
    return text


@pytest.mark.parametrize("how", SURVIVORS)
@pytest.mark.parametrize("source", [KERNEL, SOFT])
def test_however_the_child_gets_away(source, how):
    assert OUTLIVED in parse(with_survivor("stat", "-j", *source, how=how))[0]["note"]


@pytest.mark.parametrize("flags", [[], ["-x,"], ["-I", "10000"], ["-r", "2"], ["--per-thread"]], ids=str)
@pytest.mark.parametrize("source", [KERNEL, SOFT])
def test_every_form_of_stat_says_so(source, flags):
    assert f"partial: {OUTLIVED}" in with_survivor("stat", *source, *flags)


def test_files_and_metrics_say_so(tmp_path):
    with_survivor("stat", "-e", "faults", "--prometheus", tmp_path / "counts.prom")
    assert "partial" in (tmp_path / "counts.prom").read_text()
    with_survivor("stat", "record", "-e", "faults", folder=tmp_path)
    assert OUTLIVED in tally("stat", "report", cwd=tmp_path).stderr
    assert "partial" in with_survivor("stat", "-j", "--metric", "twice=2*faults").splitlines()[-1]
    assert "times are partial" in with_survivor("stat", "--null")


def test_what_leaves_children_out_anyway_is_whole():
    user, duration = parse(with_survivor("stat", "-j", "-e", "user_time,duration_time"))
    assert OUTLIVED in user["note"] and "note" not in duration
    assert "partial" not in with_survivor("stat", "--no-inherit", "-e", "faults")


@pytest.mark.parametrize("source", [KERNEL, SOFT])
def test_record_says_so(source, tmp_path):
    assert f"partial: {OUTLIVED}" in with_survivor("record", *source, "-c", "1000", folder=tmp_path)


@pytest.mark.parametrize("probe", [["page_faults-user-10"],
                                   pytest.param(["--soft", "instructions-user-1000"],
                                                marks=needs_translator)])
def test_cpc_says_so(probe, tmp_path):
    with_survivor("cpc", "-o", tmp_path / "text", *probe)
    assert f"# partial: {OUTLIVED}" in (tmp_path / "text").read_text()
    with_survivor("cpc", "--json", "-o", tmp_path / "json", *probe)
    assert OUTLIVED in json.loads((tmp_path / "json").read_text())["partial"]


@needs_translator
@pytest.mark.parametrize("flags", [["--at", "malloc"], ["--json", "--at", "only_in_the_child"]])
def test_branches_says_so(flags):
    assert OUTLIVED in with_survivor("branches", "--soft", *flags)


@pytest.mark.parametrize("source", [KERNEL, SOFT])
def test_an_orphan_that_ends_first_is_reaped_and_counted(source):
    """The loop would never end if the orphan stayed a zombie."""
    need("software")
    script = f"pid=$({WORK} spin 100 >/dev/null & echo $!); while kill -0 $pid; do sleep 0.05; done 2>&-"
    rows = parse(tally("stat", "-j", *source, "-e", "user_time,system_time", "sh", "-c", script).stderr)
    assert not any("partial" in row.get("note", "") for row in rows)
    assert sum(float(row["counter-value"]) for row in rows[1:]) >= 100e6


@pytest.mark.parametrize("source", [KERNEL, SOFT])
def test_a_helper_that_ends_with_the_command_is_counted(source):
    """It is whole unless the machine is too busy to let the helper end in a moment."""
    need("software")
    script = (f"mkfifo pipe; {WORK} say await pages 1000 <pipe >ready & exec 3>pipe;"
              "until [ -s ready ]; do :; done")
    for _ in range(10):
        with tempfile.TemporaryDirectory() as folder:
            result = tally("stat", "-j", *source, "-e", "minor-faults", "sh", "-c", script, cwd=folder)
        rows = parse(result.stderr)
        if "partial" not in rows[0].get("note", ""):
            break
    assert "partial" not in rows[0].get("note", "") and float(rows[1]["counter-value"]) > 1000


def test_children_that_are_not_the_commands_do_not_count():
    """One was the shell's before it became tally, and one is a hook's."""
    need("software")
    lingerer = "cat <&3 >/dev/null 2>&1 &"
    counting = f"{TALLY} stat -j -e faults"
    for script in f"{lingerer} exec {counting} true", f"exec {counting} -r 2 --pre '{lingerer}' true":
        with started("sh", "-c", f"exec 3<&0; {script}") as process:
            assert "partial" not in parse(process.stderr.read())[0].get("note", "")
    with started("sh", "-c", f"exec 3<&0; {lingerer} exec {counting} sh -c '{lingerer} exit 3'") as process:
        assert OUTLIVED in parse(process.stderr.read())[0]["note"]
        assert process.wait(60) == 3


@pytest.mark.parametrize("before", ["", "sleep 1 >/dev/null 2>&1 &"], ids=["alone", "beside a child"])
@pytest.mark.parametrize("command", ["stat -e faults", "record -e faults"])
def test_the_command_inherits_what_it_would_without_tally(command, before, tmp_path):
    need("software")
    setup = [need_program("env"), "--ignore-signal=CHLD,PIPE,QUIT", "--block-signal=USR1,CHLD"]
    probes = (["grep", "-E", "^(SigBlk|SigIgn|NSpgid|NSsid)", "/proc/self/status"], ["ls", "/proc/self/fd"])
    for probe in probes:
        measured = run("sh", "-c", f'{before} exec "$@"', "sh", *setup, TALLY, *command.split(), *probe,
                       cwd=tmp_path)
        assert measured.stdout == run(*setup, *probe).stdout


def test_what_the_command_sends_its_parent_reaches_tally_through_a_keeper():
    need("software")
    script = f"sleep 1 >/dev/null 2>&1 & exec {TALLY} stat -e faults sh -c 'kill -TERM $PPID; exec sleep 60'"
    assert "faults" in run("sh", "-c", script, status=128 + signal.SIGTERM, timeout=30).stderr


def test_tally_sleeps_while_the_command_does():
    need("software")
    with started(TALLY, "stat", "-e", "faults", PROGRAMS / "work", "say", "await") as process:
        process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status")
        while "State:\tS" not in status.read_text():
            time.sleep(0.01)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        switches = status.read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0]
        assert int(switches) < 25
