"""What tally record samples on the kernel's events, as perf and samply read it."""
import json
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from probes import need, need_tracepoint
from sampling import (HOT_SPOTS, info, need_kernel_sampling, perf_chains, perf_rows,
                      perf_script, perf_symbols, record, running, wait_until)
from soft_support import needs_translator
from support import TALLY, need_program, need_root, run, tally

SPLIT = (HOT_SPOTS, "split", 50_000_000)
FAULTS = ("-e", "page-faults:u", "-c", 1)


@pytest.fixture(autouse=True)
def kernel_samples():
    need_kernel_sampling()


@pytest.mark.parametrize("flags", [(), ("-g",), ("-z",), ("--call-graph", "dwarf,1024", "-z9"),
                                   ("-d", "--sample-cpu", "-k", "mono")], ids=" ".join)
def test_perf_finds_every_sample(tmp_path, flags):
    path, claimed, _ = record(tmp_path, *FAULTS, *flags, HOT_SPOTS, "faults", 1500)
    symbols = perf_symbols(path)
    assert symbols["touch"] == 1500
    assert claimed == symbols.total() == info(path)["samples"]
    report = run(need_program("perf"), "report", "--stdio", "-i", path).stdout
    assert f"Event count (approx.): {claimed}\n" in report


def test_samply_finds_every_sample(tmp_path):
    samply = need_program("samply")
    path, claimed, _ = record(tmp_path, "-g", "-e", "cpu-clock:u", *SPLIT)
    run(samply, "import", "--save-only", "-o", tmp_path / "profile.json", path)
    threads = json.loads((tmp_path / "profile.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == claimed > 0


def test_a_period_takes_one_event_in_so_many(tmp_path):
    path, _, _ = record(tmp_path, "-e", "page-faults:u", "-c", 100, HOT_SPOTS, "faults", 10000)
    assert perf_symbols(path)["touch"] == pytest.approx(100, abs=os.cpu_count())
    assert {row[0] for row in perf_rows(path, "period")} == {"100"}


def test_terms_come_before_flags(tmp_path):
    path, _, _ = record(tmp_path, "-F", 500, "-e", "page-faults/period=7,name=seven/u,cpu-clock:u", *SPLIT)
    assert {tuple(row) for row in perf_rows(path, "period,event")} == {("7", "seven:"),
                                                                       ("2000000", "cpu-clock:u:")}


def test_a_frequency_above_the_limit_is_lowered_and_announced(tmp_path):
    _, _, result = record(tmp_path, "-e", "cpu-clock:u", "-F", 2_000_000_000, "true")
    assert "perf_event_max_sample_rate" in result.stderr


def test_the_fall_back_is_announced_exactly_when_it_happens(tmp_path):
    path, claimed, result = record(tmp_path, *SPLIT)
    names = run(need_program("perf"), "evlist", "-i", path).stdout
    assert ("falling back to cpu-clock" in result.stderr) == ("cpu-clock" in names) != ("cycles" in names)
    assert claimed > 0


@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_call_chains(tmp_path, mode):
    path, _, _ = record(tmp_path, *FAULTS, "--call-graph", mode, HOT_SPOTS, "faults", 50)
    chains = [chain[:3] for chain in perf_chains(path) if chain[0] == "touch"]
    assert chains == [["touch", "fault", "main"]] * 50


def test_data_addresses(tmp_path):
    path, _, result = record(tmp_path, *FAULTS, "-d", HOT_SPOTS, "faults", 300)
    start, end = (int(word, 16) for word in result.stdout.split())
    touched = [int(row[0], 16) for row in perf_rows(path, "addr,ip,sym") if row[-1] == "touch"]
    assert touched == list(range(start, end, os.sysconf("SC_PAGESIZE")))


def test_children_are_sampled_unless_forbidden(tmp_path):
    script = ("sh", "-c", f"{HOT_SPOTS} faults 100; {HOT_SPOTS} faults 200; true")
    assert perf_symbols(record(tmp_path, *FAULTS, *script)[0])["touch"] == 300
    assert perf_symbols(record(tmp_path, *FAULTS, "-i", *script)[0])["touch"] == 0


@pytest.mark.parametrize("processes", [1, 3])
def test_leader_sampling_adds_up(tmp_path, processes):
    if processes > 1:
        need("inherited_reads")
    command = ("sh", "-c", f"{HOT_SPOTS} faults 2000 &" * processes + "wait")
    path, claimed, result = record(tmp_path, "-e", "{page-faults,minor-faults}:uS", "-c", 10,
                                   *(command if processes > 1 else (HOT_SPOTS, "faults", 2000)))
    totals = Counter()
    for period, event in perf_rows(path, "period,event"):
        totals[event.split(":")[0]] += int(period)
    assert totals["page-faults"] == 10 * claimed
    assert totals["minor-faults"] == pytest.approx(totals["page-faults"], rel=0.02)
    assert 2000 * processes < totals["page-faults"] < 2400 * processes


def test_a_leader_reads_events_of_other_pmus(tmp_path):
    need_tracepoint("syscalls:sys_enter_madvise")
    path, _, _ = record(tmp_path, "-e", "{page-faults,syscalls:sys_enter_madvise}:S", "-c", 1,
                        HOT_SPOTS, "faults", 100)
    rows = perf_rows(path, "event,period,ip,sym")
    assert [(row[0], row[-1]) for row in rows if "madvise" in row[1]] == [("1", "touch")]


def test_tracepoints_carry_their_formats_and_filters(tmp_path):
    need_tracepoint("syscalls:sys_enter_close")
    closer = ("python3", "-c", "import os\nfor _ in range(3): os.close(os.dup2(0, 0x77))")
    number = Path("/sys/kernel/tracing/events/syscalls/sys_enter_close/id").read_text().strip()
    for event in ["syscalls:sys_enter_close", f"tracepoint/config={number}/"]:
        path, _, _ = record(tmp_path, "-e", event, "--filter", "fd == 0x77", *closer,
                            stdin=subprocess.DEVNULL)
        assert perf_script(path, "trace").split() == ["fd:", "0x00000077"] * 3


@pytest.mark.parametrize("flags", [(), ("-z",), ("-e", "syscalls:sys_enter_close")], ids=" ".join)
def test_a_pipe_holds_only_the_recording(tmp_path, flags):
    if "-e" in flags:
        need_tracepoint(flags[1])
    result = tally("record", *FAULTS, *flags, "-o", "-", HOT_SPOTS, "faults", 100, text=False, cwd=tmp_path)
    assert b"0x" in result.stderr and not list(tmp_path.iterdir())
    for reader in [need_program("perf"), TALLY]:
        script = run(reader, "script", "-i", "-", "-F", "event,ip,sym", input=result.stdout,
                     text=False).stdout
        assert len(re.findall(rb"page-faults:u: +\w+ touch", script)) == 100


def build_id(path):
    return re.search(r"Build ID: (\w+)", run(need_program("readelf"), "-n", path).stdout)[1]


def test_build_ids_are_those_of_the_files(tmp_path):
    path, _, _ = record(tmp_path, *FAULTS, HOT_SPOTS, "faults", 10)
    listed = run(need_program("perf"), "buildid-list", "-i", path).stdout
    assert f"{build_id(HOT_SPOTS)} {HOT_SPOTS}" in listed


@pytest.mark.parametrize("event", ["page-faults:u", pytest.param("soft/calls/", marks=needs_translator)])
def test_a_program_that_is_replaced_keeps_both_build_ids(tmp_path, event):
    script = f"cp /bin/true prog; ./prog; sleep 1; cp {HOT_SPOTS} new; mv new prog; ./prog faults 100"
    path, _, _ = record(tmp_path, "-e", event, "-c", 1, "sh", "-c", script)
    listed = run(need_program("perf"), "buildid-list", "-i", path).stdout
    assert f"{build_id('/bin/true')} {tmp_path}/prog" in listed
    assert f"<{build_id(HOT_SPOTS)}>]: r-xp {tmp_path}/prog" in perf_script(path, "ip", "--show-mmap-events")
    named = tally("script", "-i", path, "-F", "ip,sym")
    assert " fault\n" in named.stdout or " touch\n" in named.stdout
    assert "build id" in named.stderr


def test_kernel_samples_have_names(tmp_path):
    need("kallsyms")
    need_kernel_sampling("-a")
    path, claimed, _ = record(tmp_path, "-e", "cs:k", "-c", 1, "sleep", "0.01")
    assert claimed and all("sched" in name for name in perf_symbols(path))


@pytest.mark.parametrize("flag", ["-p", "-t"])
def test_attaching_names_what_was_there_before(tmp_path, flag):
    with running(HOT_SPOTS, "threads", 10**13) as process:
        tasks = Path(f"/proc/{process.pid}/task")
        wait_until(lambda: len(list(tasks.iterdir())) == 3)
        workers = sorted({task.name for task in tasks.iterdir()} - {str(process.pid)})
        chosen, expected = (process.pid, workers) if flag == "-p" else (workers[0], workers[:1])
        path, _, _ = record(tmp_path, "-e", "cpu-clock:u", flag, chosen, "sleep", "0.5")
        assert process.poll() is None
    assert {(comm, tid, sym) for comm, tid, _, sym in perf_rows(path, "comm,tid,ip,sym")} == {
        ("hot_spots", tid, "heavy") for tid in expected}


def test_attaching_ends_with_the_process(tmp_path):
    with running("sh", "-c", f"read go; exec {HOT_SPOTS} faults 100", stdin=subprocess.PIPE) as process, \
            running(TALLY, "record", *FAULTS, "-p", process.pid, cwd=tmp_path) as recorder:
        wait_until((tmp_path / "perf.data").exists)
        process.communicate("\n")
        assert recorder.wait(60) == 0
    assert perf_symbols(tmp_path / "perf.data")["touch"] == 100


def test_the_default_buffer_holds_a_second_at_20_khz(tmp_path):
    need_root()
    if os.cpu_count() > 64:
        pytest.skip("this machine has over 64 CPUs")  # and so smaller buffers
    script = f"kill -STOP $PPID; timeout 1 {HOT_SPOTS} split {10**13}; kill -CONT $PPID"
    path, claimed, result = record(tmp_path, "-g", "-e", "cpu-clock", "-F", 20000, "sh", "-c", script)
    assert claimed > 0 and "full buffer" not in result.stderr
    assert "PERF_RECORD_LOST " not in perf_script(path, "ip", "--show-lost-events")


def test_every_lost_sample_is_reported(tmp_path):
    if tuple(map(int, os.uname().release.split(".")[:2])) < (6, 0):
        pytest.skip("needs Linux 6.0: it counts the samples lost at the very end")
    script = f"kill -STOP $PPID; {HOT_SPOTS} faults 5000; kill -CONT $PPID"
    path, claimed, result = record(tmp_path, *FAULTS, "-m", 1, "sh", "-c", script)
    lost = int(re.search(r"lost (\d+) samples to a full buffer", result.stderr)[1])
    assert lost == info(path)["lost"] and 5000 < claimed + lost < 5600


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -SEGV $$", 139), ("exit 127", 127)])
def test_the_command_s_status_is_passed_on(tmp_path, script, status):
    path, claimed, _ = record(tmp_path, *FAULTS, "sh", "-c", script, status=status)
    assert info(path)["samples"] == claimed > 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("script, status", [("", None), ("trap '' INT;", 128 + signal.SIGTERM)])
def test_a_signal_ends_the_recording_in_good_order(tmp_path, number, script, status):
    with running(TALLY, "record", *FAULTS, "sh", "-c", script + "echo; exec sleep 600", cwd=tmp_path,
                 stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(number)
        assert recorder.wait(60) == (status or 128 + number)
    found = info(tmp_path / "perf.data")
    assert found["samples"] > 0 and not found["stderr"]


def test_quiet(tmp_path):
    assert record(tmp_path, "-q", "true")[2].stderr == ""


@pytest.mark.parametrize("flags, words", [
    ("-c 0", "-c cannot be '0'"), ("-F 0", "-F cannot"), ("-F x", "-F cannot"), ("-c 5 -F 5", "contradict"),
    ("-c 9223372036854775808", "-c cannot"), ("-m 0", "-m cannot"), ("-m 2G", "up to 1G"), ("-z99", "levels"),
    ("--call-graph up", "unknown call-graph"), ("--call-graph dwarf,70000", "65528"), ("-j jumps", "jumps"),
    ("-b --call-graph lbr --source kernel", "both"), ("-e task-clok", "task-clock"), ("-k sun", "clock"),
    ("-e duration_time", "cannot be sampled"), ("-p 2147483647", "2147483647"), ("--overwrite", "overwrite"),
    ("--filter a", "must follow"), ("-e cs --filter a", "tracepoints"), ("-o absent/x", "cannot create"),
    ("-o .", "cannot create"), ("--soft -a", "only a command"),
])
def test_wrong_usage_runs_and_writes_nothing(tmp_path, flags, words):
    result = tally("record", *flags.split(), "touch", "ran", status=2, cwd=tmp_path)
    assert words in result.stderr and not list(tmp_path.iterdir())
