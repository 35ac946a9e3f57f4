"""The kernel takes the events from a task that starts a setuid or unreadable program, and tally says so."""
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from counting import WORK, parse
from probes import need
from sampling import NOBODY
from support import BUILD, machine, need_program, need_root, run, tally

SHED = "setuid, privileged or unreadable"


@pytest.fixture(name="folder", scope="module")
def programs_for_nobody():
    need_root()
    need("software")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for program in BUILD / "tally", BUILD / "tally-full", need_program("id"):
            shutil.copy(program, folder)
        (folder / "id").chmod(0o4755)
        if run(folder / "id", "-u", **NOBODY).stdout != "0\n":
            pytest.skip("a resource limit or sandbox is in the way: setuid has no effect")
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
            pytest.skip("needs perf_event_paranoid to be 2")
        for kind, mode in {"plain": 0o755, "setuid": 0o4755, "setgid": 0o2755, "unreadable": 0o711}.items():
            os.chmod(shutil.copy(WORK, folder / kind), mode)
        yield folder


def as_nobody(folder, *arguments):
    return run(folder / "tally", *arguments, cwd=folder, **NOBODY)


def note_of(folder, script, *flags):
    result = as_nobody(folder, "stat", "-j", "-e", "faults", *flags, "sh", "-c", script)
    return parse(result.stderr)[0]["note"]


def work_for_this_machine():
    """With more CPUs than get a buffer each, only the missing CPU time tells."""
    return "pages 1" if os.cpu_count() <= 4 else "spin 300"


@pytest.mark.parametrize("script", ["./setuid {}; true", "./setgid {}; true", "./unreadable {}; true",
                                    "exec ./setuid {}", "sh -c './setuid {}; true'; ./plain"])
def test_stat(folder, script):
    assert SHED in note_of(folder, script.format(work_for_this_machine()))


def test_after_many_buffers_full_of_other_execs(folder):
    others = "for i in $(seq 200); do ./plain; done"
    assert SHED in note_of(folder, f"{others}; sleep 0.1; sleep 0.1; sleep 0.1; ./setuid spin 1000; true")


def test_a_machine_with_many_cpus_goes_by_the_time(folder):
    snapshot = shutil.copy(machine("sapphirerapids"), folder)
    assert SHED in note_of(folder, "./setuid spin 300; true", "--machine", snapshot)
    assert SHED not in note_of(folder, "./plain spin 300; true", "--machine", snapshot)


def test_ordinary_programs_are_whole(folder):
    """Even in parallel, killed as they start, and while tally is too stopped to read its buffers."""
    churn = "for i in $(seq 100); do ./plain thread 0 & ./plain sleep 9000 & kill -KILL $!; done; wait"
    assert note_of(folder, f"exec 2>&-; {churn}") == "user space only"
    assert note_of(folder, f"exec 2>&-; kill -STOP $PPID; {churn}; kill -CONT $PPID") == "user space only"


def test_root_loses_them_too(folder):
    os.chown(shutil.copy(WORK, folder / "theirs"), NOBODY["user"], NOBODY["group"])
    (folder / "theirs").chmod(0o4755)
    script = f"{folder}/theirs {work_for_this_machine()}; true"
    assert SHED in parse(tally("stat", "-j", "-e", "faults", "sh", "-c", script).stderr)[0]["note"]


@pytest.mark.parametrize("command", [["./setuid"], ["sh", "-c", "./setuid; true"]], ids=["itself", "a child"])
def test_record_and_cpc(folder, command):
    assert SHED in as_nobody(folder, "record", "-e", "faults", "--", *command).stderr
    probed = as_nobody(folder, "cpc", "--json", "page_faults-user-10", "--", *command)
    assert SHED in json.loads(probed.stdout)["partial"]
    assert "partial" not in as_nobody(folder, "record", "-e", "faults", "sh", "-c", "./plain; true").stderr
