"""A report says what bears on it: emulation, filters, gaps, and files that have changed."""
import json
import os
import re
import shutil

import pytest

import perfdata as pd
from perfdata import Recording, perf, perf_record
from probes import need, need_tracepoint
from sampling import need_kernel_sampling, perf_symbols
from soft_support import needs_translator
from support import DATA, PROGRAMS, need_program, run, tally

SPIN = "void {0}(void) {{ for (volatile long i = 0; i < 30000000; i++); }}\nint main(void) {{ {0}(); }}\n"
NO_ID = "-Wl,--build-id=none"


def build(path, function, *flags):
    run(need_program("gcc"), "-xc", "-", "-o", path, *flags,
        input=SPIN.format(function) + f'char name[] = "{function}";\n')
    return path


def record(folder, *arguments):
    need_kernel_sampling()
    tally("record", "-q", "-e", "cpu-clock:u", "-o", folder / "perf.data", *arguments, cwd=folder)
    return folder / "perf.data"


def caveats(path, *arguments):
    """Each kind's text, once it is seen to stand at the top of the table and of the page too."""
    def output(*more):
        return tally("report", "-i", path, *arguments, *more).stdout

    found = json.loads(output("--json")).get("caveats", [])
    top = output("--stdio").split("# Samples:")[0]
    assert top.startswith("# Total Lost Samples: ") and re.fullmatch(r"(#.*\n)+", top)
    assert sorted(re.findall(r"# (?:Note|Warning): (.*)", top)) == sorted(entry["text"] for entry in found)
    page = re.search(r'id="profile">(.*?)</script>', output("--html", "-"), re.S)[1]
    assert json.loads(page).get("caveats", []) == found
    return {entry["kind"]: entry["text"] for entry in found}


def names(path, *arguments):
    return {row["sym"] for row in pd.report(path, *arguments)[0]["rows"]}


def test_a_plain_recording_has_none_and_a_filter_is_one(tmp_path):
    recording = Recording(fields=pd.USUAL | pd.CALLCHAIN)
    recording.stack("main", "leaf", times=3)
    recording.stack("main", pid=2)
    path = recording.save(tmp_path)
    assert caveats(path) == {}
    assert caveats(path, "--pid", "1") == {
        "filtered": "filtered by --pid 1: percentages are of 3 of the 4 samples"}
    assert "3 call chains" in caveats(path, "--max-stack", "1")["filtered"]


def test_emulation_in_a_recording_of_the_first_release():
    path = DATA / "recordings/0.1-branches.data"
    assert "software PMU" in caveats(path)["emulated"]
    assert pd.report(path, "-b")[0]["emulated"] is True
    assert "emulated" in [entry["kind"] for entry in pd.info(path)["caveats"]]
    for flag in ("--folded", "-t,", "-q"):
        assert "is emulated" in tally("report", "-i", path, flag).stderr


@needs_translator
def test_work_that_was_not_sampled(tmp_path):
    need("i386")
    path = tmp_path / "perf.data"
    said = tally("record", "--soft", "-o", path, "sh", "-c", f"{PROGRAMS}/i386; true", status=None).stderr
    assert caveats(path)["partial"] in said
    assert "the samples are partial" in tally("script", "-i", path).stderr
    perf("script", "-i", path)


def test_a_tracepoint_filter(tmp_path):
    need_tracepoint("sched:sched_process_exec")
    path = tmp_path / "perf.data"
    tally("record", "-e", "sched:sched_process_exec", "--filter", "pid > 1", "-o", path, "true")
    assert caveats(path)["filtered"] == "'sched:sched_process_exec' was filtered by: pid > 1"
    assert "sched_process_exec" in perf("script", "-i", path).stdout


@pytest.mark.parametrize("flags, options", [("-Wl,--build-id", "-q"), (NO_ID, "-q"), (NO_ID, "-z")])
def test_a_rebuilt_program_lends_no_names(tmp_path, flags, options):
    program = build(tmp_path / "prog", "first", flags)
    path, was = record(tmp_path, options, program), program.stat()
    assert perf_symbols(path).most_common(1)[0][0] == "first"
    shutil.copy(program, tmp_path / "copy")
    os.replace(tmp_path / "copy", program)
    assert "first" in names(path) and "changed_file" not in caveats(path)

    # Of the same size, time and inode.
    program.write_bytes(build(tmp_path / "other", "later", flags).read_bytes())
    os.utime(program, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert not {"first", "later"} & names(path)
    assert f"'{program}' is not used" in caveats(path)["changed_file"]
    assert str(program) in tally("script", "-i", path).stderr


@pytest.mark.parametrize("flags", ["-Wl,--build-id", NO_ID])
def test_a_program_is_identified_though_it_exits_while_it_is_being_read(tmp_path, flags):
    """The recorder first wakes as the program ends, so this race is run every time."""
    for _ in range(12):
        path = record(tmp_path, build(tmp_path / "prog", "first", flags))
        build(tmp_path / "prog", "later", flags)
        assert "later" not in names(path)


def test_a_stamp_goes_through_a_pipe(tmp_path):
    need_kernel_sampling()
    program = build(tmp_path / "prog", "first", NO_ID)
    recorded = tally("record", "-e", "cpu-clock:u", "-o", "-", program, text=False).stdout
    piped = {"input": recorded, "text": False}
    assert b"first" in perf("script", "-i", "-", **piped).stdout
    build(program, "later", NO_ID)
    result = tally("script", "-i", "-", **piped)
    assert b"later" not in result.stdout and b"has changed" in result.stderr


@pytest.mark.parametrize("flags", ["-Wl,--build-id", NO_ID])
def test_a_program_that_is_overwritten_between_two_runs(tmp_path, flags):
    build(tmp_path / "prog", "first", flags)
    build(tmp_path / "next", "later", flags)
    path = record(tmp_path, "sh", "-c", "./prog; sleep 1; cat next > prog; ./prog")
    processes = {}
    for row in pd.report(path, "--comms", "prog", "--sort", "pid,sym")[0]["rows"]:
        processes.setdefault(row["pid"], set()).add(row["sym"])
    assert sorted("later" in found for found in processes.values()) == [False, True]
    assert "is not used" in caveats(path)["changed_file"]


def test_a_recording_without_stamps_keeps_its_names_with_a_warning(tmp_path):
    program = build(tmp_path / "prog", "first", NO_ID)
    path = perf_record(tmp_path / "perf.data", "-e", "cpu-clock:u", program)
    assert "first" in names(path) and "changed_file" not in caveats(path)
    build(program, "later", NO_ID)
    assert f"'{program}' has changed" in caveats(path)["changed_file"]
