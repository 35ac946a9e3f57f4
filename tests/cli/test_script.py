"""tally script beside perf script, on the same recordings."""
import re
import shutil

import pytest

import perfdata as pd
from perfdata import Recording, perf, perf_record, script
from support import DATA, PROGRAMS, need_root, tally

WORKLOAD = [PROGRAMS / "call_graph", "60"]


@pytest.fixture(scope="module", params=[[], ["-g"]], ids=["flat", "chains"])
def recording(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("script") / "perf.data"
    return perf_record(path, "-e", "cpu-clock:u", "-e", "page-faults:u", "-c", "50000", "--sample-cpu", "-d",
                       *request.param, *WORKLOAD)


def without_library_names(text):
    """A library's function has aliases, and perf 6.1 leaves some of its PLT entries unnamed."""
    return re.sub(r"(?m)(?<=[0-9a-f] )(?!spin|heavy|light|descend|main)[\w@.*\[\]+]+(?= \(|$)", "", text)


@pytest.mark.parametrize("arguments", [
    "", "-F +pid", "-F -period,-dso,+cpu", "-F comm,pid,tid,cpu,time,period,event", "-F ip,sym",
    "-F pid,ip,dso",
    "-F time,addr,ip --ns", "-F sw:comm,ip,sym,symoff", "-G", "--max-stack 2", "-F comm,event -c call_graph",
    "--show-mmap-events --show-task-events",
])
def test_same_output(recording, arguments):
    theirs = perf("script", "-i", recording, *arguments.split()).stdout
    assert len(theirs.splitlines()) > 100
    assert without_library_names(script(recording, *arguments.split())) == without_library_names(theirs)


def test_source_lines(recording):
    def lines(text):
        return re.findall(r"call_graph\.c:\d+", text)

    arguments = ["-G", "-F", "ip,srcline"]
    assert lines(script(recording, *arguments)) == lines(perf("script", "-i", recording,
                                                              *arguments).stdout) != []


def test_dwarf_chains(tmp_path):
    path = perf_record(tmp_path / "data", "-e", "cpu-clock:u", "--call-graph", "dwarf", *WORKLOAD)

    def own_frames(text):
        return [re.findall(r"\t *(\w+ \S+) \(.*/call_graph\)", sample)
                for sample in text.split("\n\n") if " spin+" in sample]

    ours = own_frames(script(path, "--no-inline"))
    assert ours == own_frames(perf("script", "-i", path, "--no-inline").stdout)
    assert {" ".join(re.split("[ +]", frame)[1] for frame in chain) for chain in ours} == {
        "spin heavy main _start", "spin light descend descend descend descend main _start"}


@pytest.mark.parametrize("how", [[], ["-g"]])
def test_tracepoints(tmp_path, how):
    need_root()
    path = perf_record(tmp_path / "data", "-e",
                       "sched:sched_switch,sched:sched_process_exec,timer:hrtimer_start",
                       *how, "sleep", "0.01")
    assert "filename=" in script(path) and "function=hrtimer_wakeup" in script(path)
    for fields in ([], ["-F", "+pid"], ["-F", "event,trace,ip"]):
        theirs = perf("script", "-i", path, *fields).stdout
        assert without_library_names(script(path, *fields)) == without_library_names(theirs)


def test_tracepoints_in_a_pipe():
    need_root()
    data = perf_record("-", "-e", "sched:sched_process_exec", "true")
    assert re.search(rb"sched:sched_process_exec: filename=\S+/true pid=",
                     tally("script", "-i", "-", input=data, text=False).stdout)


def test_a_rebuilt_program_is_not_used(tmp_path):
    program = shutil.copy(WORKLOAD[0], tmp_path / "program")
    path = perf_record(tmp_path / "data", "-e", "cpu-clock:u", program, "20")
    assert " spin+0x" in script(path)
    shutil.copy(shutil.which("sleep"), program)
    result = tally("script", "-i", path)
    assert "build id" in result.stderr and f"[unknown] ({program})" in result.stdout


def test_files_of_another_machine_are_doubted(tmp_path):
    recording = Recording()
    recording.mmap(1, 0x10000, 0x10000, str(WORKLOAD[0]))
    for offset in range(0x1000, 0x1400, 0x10):
        recording.sample(0x10000 + offset)
    result = tally("script", "-i", recording.save(tmp_path))
    assert " spin+0x" in result.stdout and "names may be wrong" in result.stderr


def test_filters(tmp_path):
    recording = Recording()
    recording.comm(2, "two")
    for ip, pid, tid, cpu in ((0xa, 1, 1, 0), (0xb, 2, 2, 1), (0xc, 2, 3, 2)):
        recording.sample(ip, pid=pid, tid=tid, cpu=cpu)
    path = recording.save(tmp_path)
    for arguments, expected in (("--pid 2", "b c"), ("--tid 1,3", "a c"), ("-C 0-1", "a b"), ("-c two", "b")):
        assert script(path, "-F", "ip", *arguments.split()).split() == expected.split()


def test_names_cannot_drive_the_terminal(tmp_path):
    recording = Recording(("ev\x1b[2J",), pd.USUAL | pd.CALLCHAIN)
    recording.comm(1, "a\nb\x1b]0;\udcff")
    recording.stack("f\x1b[31m\r")
    path = recording.save(tmp_path)
    for command in (["script", "--header", "--show-task-events"], ["report"], ["report", "--folded"],
                    ["info"]):
        text = tally(*command, "-i", path, text=False).stdout.decode()
        assert "\\x1b" in text and not re.search("[\x1b\r]|a\nb", text)


@pytest.mark.parametrize("arguments, words", [
    ("-F comm,perod", "did you mean 'period'?"), ("-F comm,+pid", "mixes"), ("-F addr", "record with -d"),
    ("-F brstack", "record with -b"), ("-F soft:ip", "kind of event"), ("--pid me", "takes numbers"),
    ("-s x.py", "not supported"),
])
def test_wrong_usage(tmp_path, arguments, words):
    recording = Recording()
    recording.sample(1)
    assert words in tally("script", "-i", recording.save(tmp_path), *arguments.split(), status=2).stderr


def test_the_recording_on_standard_input_is_not_overwritten(tmp_path):
    stored = sorted((DATA / "recordings").glob("*.data"))[0].read_bytes()
    path = tmp_path / "perf.data"
    path.write_bytes(stored)
    with path.open("rb") as recording:
        assert "being read" in tally("script", "-i", "-", "-o", path, stdin=recording, status=2).stderr
    assert path.read_bytes() == stored
