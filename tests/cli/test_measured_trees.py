"""check and compare answer for every process that the command starts."""
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from sampling import need_kernel_sampling, running, wait_until
from soft_support import needs_translator
from support import PROGRAMS, TALLY, tally

WORK = PROGRAMS / "adjustable"
SOURCES = [pytest.param(["--soft"], id="soft", marks=needs_translator),
           pytest.param(["-e", "page-faults:u"], id="kernel")]
# Starts its work only once the shell that is the command has gone, in a session of its own.
ORPHAN = "setsid sh -c \"while kill -0 $$; do sleep 0.01; done; {}\" &"


@pytest.fixture(autouse=True)
def kernel_counts():
    need_kernel_sampling()


def measuring(tool, source, script):
    if tool == "check":
        return ["check", *source, "--save", "base", "sh", "-c", script]
    return ["compare", *source, "-r3", "-w0", script, script]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def pids(folder):
    return (folder / "pids").read_text().split() if (folder / "pids").exists() else []


@needs_translator
def test_check_counts_the_instructions_of_an_orphan(tmp_path):
    tally(*measuring("check", ["--soft"], ORPHAN.format(f"{WORK} 4000000 1")), cwd=tmp_path)
    assert json.loads((tmp_path / "base").read_text())["functions"]["steady_work"] == 8000001


def test_compare_takes_the_events_time_and_memory_of_an_orphan():
    work = ORPHAN.format(f"sleep 0.2; {PROGRAMS}/hot_spots faults 5000")
    report = json.loads(tally("compare", "-e", "page-faults:u", "-r3", "-w0", "--json", "true", work).stdout)
    least = {each["name"]: each["min"] for each in report["commands"][1]["measures"]}
    assert least["page-faults:u"] > 5000 and least["wall-time"] > 2e8 and least["peak-memory"] > 5000 * 4096


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("tool", ["check", "compare"])
def test_a_daemon_is_ended_and_the_run_refused(tmp_path, tool, source):
    arguments = measuring(tool, [*source, "--linger", 0], "setsid sleep 600 & echo $! > pids")
    result = tally(*arguments, cwd=tmp_path, status=125)
    pid, = pids(tmp_path)
    assert f"({pid}) outlived the command" in result.stderr and "--linger" in result.stderr
    assert not is_running(pid) and not (tmp_path / "base").exists()


def test_a_long_wait_is_announced(tmp_path):
    script = "mkfifo go; cat go & echo $! > pids"
    with running(TALLY, *measuring("check", ["-e", "page-faults:u", "--linger", 600], script), cwd=tmp_path,
                 stderr=subprocess.PIPE) as check:
        notice = check.stderr.readline()
        assert re.search(r"waiting up to 600 s for \w+ \((\d+)\)", notice)[1] in pids(tmp_path)
        (tmp_path / "go").write_text("")
        assert check.wait(60) == 0 and (tmp_path / "base").exists()


def test_nothing_is_waited_for_after_a_failure(tmp_path):
    script = "sleep 600 & echo $! > pids; exit 3"
    arguments = measuring("check", ["-e", "page-faults:u", "--linger", 600], script)
    assert "status 3" in tally(*arguments, cwd=tmp_path, status=2).stderr
    assert not is_running(*pids(tmp_path))


def interrupt(folder, arguments, number, processes):
    with running(TALLY, *arguments, cwd=folder, stdout=subprocess.PIPE) as tool:
        wait_until(lambda: len(pids(folder)) == processes)
        tool.send_signal(number)
        assert tool.wait(60) == -number
        assert not any(map(is_running, pids(folder))) and tool.stdout.read() == ""
    assert sorted(path.name for path in folder.iterdir()) == ["pids"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT], ids=lambda each: each.name)
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("tool", ["check", "compare"])
def test_an_interrupt_leaves_nothing_running(tmp_path, tool, source, number):
    script = "setsid sleep 600 & echo $$ $! > pids; wait"
    interrupt(tmp_path, measuring(tool, source, script), number, 2)


@pytest.mark.parametrize("script", [
    "trap 'exit 0' TERM; echo $$ > pids; while :; do sleep 0.05; done",
    "trap '' TERM; echo $$ > pids; exec sleep 600",
], ids=["succeeds", "ignores it"])
def test_an_interrupted_run_saves_nothing_however_the_command_takes_it(tmp_path, script):
    interrupt(tmp_path, measuring("check", ["-e", "page-faults:u"], script), signal.SIGTERM, 1)
