"""The forms that a recording comes in, and the ways in which it gets damaged."""
import json
import os
import pty
import random
import re
import select
import struct
import subprocess

import pytest

import perfdata as pd
from perfdata import Recording, info, perf, perf_record, report, script
from support import PROGRAMS, TALLY, need_root, tally


def varied(order="<"):
    recording = Recording(("cycles", "instructions"), pd.USUAL | pd.CALLCHAIN | pd.BRANCH_STACK, order)
    recording.comm(7, "worker")
    recording.mmap(7, 0x400000, 0x10000, "/no/such/program", 0x1000)
    for i in range(12):
        recording.sample(0x400010 + i, pid=7, event=i % 2, period=100 + i, cpu=i % 3,
                         chain=[pd.IN_USER, 0x400010 + i, 0x400900],
                         branches=[(0x400020, 0x400100, i % 3 == 0, 258 + i, 1 + i % 6)])
    return recording


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("pipe", [False, True])
def test_byte_orders_and_modes_read_alike(tmp_path, order, pipe):
    arguments = ["-F", "+brstack,+pid", "--show-mmap-events", "--show-task-events"]
    theirs = perf("script", "-i", varied().save(tmp_path), *arguments).stdout
    assert "0x400020(/no/such/program)/0x400100(/no/such/program)/M/-/-/258/COND" in theirs
    path = varied(order).save(tmp_path, pipe)
    assert script(path, *arguments) == theirs
    facts = info(path)
    assert (facts["big_endian"], facts["pipe"], facts["hostname"]) == (order == ">", pipe, "made-up")
    assert facts["events"] == [{"name": "cycles", "samples": 6, "period": 630},
                               {"name": "instructions", "samples": 6, "period": 636}]


def test_perf_agrees_with_the_big_endian_file(tmp_path):
    path = varied(">").save(tmp_path)
    assert script(path, "-F", "+brstack") == perf("script", "-i", path, "-F", "+brstack").stdout != ""


def test_big_endian_32_bit_feature_bitmap(tmp_path):
    data = bytearray(varied(">").as_file())
    data[72:80] = data[76:80] + data[72:76]
    (tmp_path / "narrow").write_bytes(data)
    assert info(tmp_path / "narrow")["hostname"] == "made-up"


def test_records_are_sorted_across_rounds(tmp_path):
    recording = Recording()
    recording.sample(0x1000, time=30)
    recording.add(pd.FINISHED_ROUND, b"")
    recording.sample(0x1000, time=10)
    recording.comm(1, "late", time=20)
    recording.mmap(1, 0x1000, 0x1000, "/a", time=25)
    recording.add(pd.FINISHED_ROUND, b"")
    assert script(recording.save(tmp_path), "-F", "comm,ip,dso").split() == [
        ":1", "1000", "([unknown])", "late", "1000", "(/a)"]


def test_forks_threads_and_overlapping_maps(tmp_path):
    recording = Recording()
    recording.comm(1, "parent")
    recording.mmap(1, 0x1000, 0x3000, "/old")
    recording.fork(1, 2)
    recording.fork(1, 1, tid=3)
    recording.mmap(1, 0x2000, 0x1000, "/new")
    for pid, tid in ((1, 1), (2, 2), (1, 3), (4, 4)):
        for ip in (0x1fff, 0x2000, 0x3000):
            recording.sample(ip, pid=pid, tid=tid)
    recording.fork(4, 2)  # the id is used again
    recording.sample(0x2000, pid=2)
    path = recording.save(tmp_path)
    assert re.findall(r"\((.*)\)", script(path)) == [
        "/old", "/new", "/old", *["/old"] * 3, "/old", "/new", "/old", *["[unknown]"] * 4]
    assert script(path) == perf("script", "-i", path).stdout


def test_maps_outlive_an_exit_but_not_for_ever(tmp_path):
    recording = Recording()
    recording.mmap(1, 0x1000, 0x1000, "/program")
    recording.fork(1, 1, tid=2)
    recording.exit(1)  # the leader; its thread runs on
    for pid in range(10, 3000):
        recording.fork(1, pid)
        recording.exit(pid)
    for pid, tid in ((1, 2), (2999, 2999), (10, 10)):
        recording.sample(0x1000, pid=pid, tid=tid)
    assert re.findall(r"\((.*)\)", script(recording.save(tmp_path))) == ["/program", "/program", "[unknown]"]


def test_group_reads_become_samples_of_what_advanced(tmp_path):
    recording = Recording(("cycles", "instructions"), pd.USUAL | pd.READ, read_format=4 | 8)
    for counts in ((100, 7), (250, 7), (300, 10)):
        recording.sample(0x1000, counts=counts)
    path = recording.save(tmp_path)
    assert info(path)["events"] == [{"name": "cycles", "samples": 3, "period": 300},
                                    {"name": "instructions", "samples": 2, "period": 10}]
    assert script(path) == perf("script", "-i", path).stdout


def test_losses_are_told_and_counted_once(tmp_path):
    recording = varied()
    recording.add_side(pd.LOST, recording.pack("QQ", 1, 40))
    recording.add_side(pd.LOST_SAMPLES, recording.pack("Q", 40), time=0)  # as perf repeats them at the end
    path = recording.save(tmp_path)
    result = tally("report", "-i", path)
    assert "lost 40 samples" in result.stderr and "# Total Lost Samples: 40\n" in result.stdout
    assert info(path)["lost"] == 80 and "larger -m" in result.stderr


@pytest.mark.parametrize("time", [0, None], ids=["summed up at the end", "as they came"])
def test_a_larger_buffer_is_advised_only_if_one_was_full(tmp_path, time):
    recording = varied()
    recording.add_side(pd.LOST_SAMPLES, recording.pack("Q", 3), time=time)
    warning = tally("script", "-i", recording.save(tmp_path)).stderr
    assert "lost 3 samples" in warning and "less often" in warning and "larger -m" not in warning


@pytest.mark.parametrize("how", [["-z"], ["--threads"], ["--threads", "-z"], ["--buildid-mmap"]])
def test_forms_that_perf_writes(tmp_path, how):
    path = perf_record(tmp_path / "data", "-e", "cpu-clock:u", "-g", *how, PROGRAMS / "call_graph", "50")
    fields = ["-F", "comm,tid,time,period,event,ip,dso", "--show-mmap-events"]
    assert script(path, *fields) == perf("script", "-i", path, *fields).stdout
    assert report(path, "--no-children")[0]["rows"][0]["sym"] == "spin"


def test_a_pipe_from_perf_is_the_default_input(tmp_path):
    data = perf_record("-", "-e", "cpu-clock:u", PROGRAMS / "call_graph", "50")
    ours = tally("script", "-F", "tid,time,event,ip,dso", input=data, text=False, cwd=tmp_path).stdout
    assert ours == perf("script", "-F", "tid,time,event,ip,dso", "-i", "-", input=data, text=False).stdout
    assert b"call_graph)" in ours


@pytest.mark.parametrize("pipe", [False, True])
def test_a_cut_file_gives_its_whole_records(tmp_path, pipe):
    recording = varied()
    data = recording.as_pipe() if pipe else recording.as_file()
    start = data.index(recording.records[0])
    ends = [start + recording.offset_of(i) - recording.data_offset for i in range(len(recording.records) + 1)]
    for size in [*range(start + 1, len(data), 37), ends[5], ends[-1]]:
        (tmp_path / "cut").write_bytes(data[:size])
        result = tally("info", "--json", "-i", tmp_path / "cut")
        whole = [end for end in ends if end <= size]
        assert json.loads(result.stdout)["samples"] == max(0, len(whole) - 3)
        if not (pipe and size in ends):  # a pipe that stops between records is whole
            offset = size if size > ends[-1] else whole[-1]
            assert "cut short" in result.stderr and f"at offset {offset} " in result.stderr


@pytest.mark.parametrize("tail", [b"", b"\x09\0\0\0\0\0\x60\0half", bytes(4096)])
def test_an_unfinished_file_gives_its_whole_records(tmp_path, tail):
    recording = varied()
    end = recording.offset_of(len(recording.records))
    data = bytearray(recording.as_file()[:end] + tail)
    data[48:56] = bytes(8)
    (tmp_path / "killed").write_bytes(data)
    result = tally("script", "-F", "event", "-i", tmp_path / "killed")
    assert result.stdout.split() == ["cycles:", "instructions:"] * 6
    assert "never finished" in result.stderr and f"offset {end} " in result.stderr


def test_a_finished_file_without_records(tmp_path):
    path = Recording().save(tmp_path)
    assert info(path)["complete"]
    for output in ([], ["--json"], ["--folded"], ["--html", tmp_path / "page"], ["--pprof", tmp_path / "pb"]):
        assert "no samples" in tally("report", "-i", path, *output).stderr


THIRD_SAMPLE = varied().offset_of(4)
FEATURE_TABLE = varied().offset_of(14)


@pytest.mark.parametrize("at, layout, value, blamed", [
    (0, "Q", 0x1234, 0),
    (8, "Q", 2**40, 8),
    (16, "Q", 0, 16),
    (16, "Q", 2**63, 16),
    (24, "Q", 2**40, 24),
    (32, "Q", 128 << 40, 24),
    (40, "Q", 2**40, 40),
    (48, "Q", 2**64 - 8, 40),
    (48, "Q", THIRD_SAMPLE + 16 - varied().data_offset, None),
    (120 + 120, "Q", 2**60, 120 + 112),
    (THIRD_SAMPLE, "I", 0xdeadbeef, THIRD_SAMPLE),
    (THIRD_SAMPLE + 6, "H", 0, THIRD_SAMPLE),
    (THIRD_SAMPLE + 6, "H", 16, THIRD_SAMPLE),
    (THIRD_SAMPLE + 6, "H", 0xfff8, THIRD_SAMPLE),
    (THIRD_SAMPLE + 8, "Q", 99, THIRD_SAMPLE),
    (THIRD_SAMPLE + 56, "Q", 2**61, THIRD_SAMPLE),
    (THIRD_SAMPLE + 88, "Q", 2**64 // 24 + 1, THIRD_SAMPLE),
    (FEATURE_TABLE, "Q", 2**50, FEATURE_TABLE),
    (FEATURE_TABLE + 8, "Q", 2**30, FEATURE_TABLE),
    (FEATURE_TABLE + 32, "I", 2**31, FEATURE_TABLE + 32),
])
def test_corruption_is_refused_with_its_offset(tmp_path, at, layout, value, blamed):
    data = bytearray(varied().as_file())
    struct.pack_into("<" + layout, data, at, value)
    (tmp_path / "bad").write_bytes(data)
    for command in ("info", "report", "script"):
        message = tally(command, "-i", tmp_path / "bad", status=2).stderr
        assert re.search(r"at offset \d+" if blamed is None else rf"at offset {blamed}\b", message)


def survives_damage(data, tmp_path, rounds, commands):
    chance = random.Random(5)
    for number in range(rounds):
        damaged = bytearray(data)
        for _ in range(chance.choice((1, 3, 10))):
            damaged[chance.randrange(len(data))] = chance.choice((0, 1, 0x30, 0x7f, 0xff,
                                                                  chance.randrange(256)))
        (tmp_path / "bad").write_bytes(damaged)
        result = tally(*commands[number % len(commands)], "-i", tmp_path / "bad", status=None, timeout=30)
        assert result.returncode in (0, 2), result.stderr


@pytest.mark.parametrize("pipe", [False, True])
def test_random_damage_never_crashes(tmp_path, pipe):
    commands = [["info", "--json"], ["script", "-F", "+brstacksym", "--show-mmap-events"], ["report"],
                ["report", "-b", "--json"], ["report", "--folded", "--pprof", tmp_path / "pb"]]
    survives_damage(varied().as_pipe() if pipe else varied().as_file(), tmp_path, 100, commands)


def test_a_tracepoint_format_that_faults_is_corruption(tmp_path):
    need_root()
    path = perf_record(tmp_path / "data", "-e", "sched:sched_switch", "sleep", "0.01")
    data = path.read_bytes()
    for old, new in ((b" REC->prev_pid,", b" 1/0,"), (b"prev_pid;\toffset:24;", b"prev_pid;\toffset:99;")):
        assert old in data
        (tmp_path / "bad").write_bytes(data.replace(old, new.rjust(len(old))))
        assert "at offset" in tally("script", "-i", tmp_path / "bad", status=2).stderr
        assert "sched:sched_switch:" in script(tmp_path / "bad", "-F", "-trace")


def test_what_is_not_a_recording(tmp_path):
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "text").write_text("perf 123 4.5: cycles:\n")
    assert "is empty" in tally("report", "-i", tmp_path / "empty", status=2).stderr
    assert "not a recording" in tally("report", "-i", tmp_path / "text", status=2).stderr
    assert "'tally record'" in tally("report", cwd=tmp_path, input="", status=2).stderr
    assert "named with -i" in tally("report", "perf.data", status=2).stderr


@pytest.mark.parametrize("command",
                         [["report", "--html"], ["report", "-o"], ["script", "-o"], ["info", "-o"]])
def test_the_recording_is_never_overwritten(tmp_path, command):
    path = varied().save(tmp_path)
    assert "being read" in tally(*command, path, "-i", path, status=2).stderr
    assert path.read_bytes() == varied().as_file()


def test_a_long_run_shows_progress_on_a_terminal():
    recording = Recording()
    for _ in range(2000):
        recording.sample(0x1000, time=0)  # untimed, so that none waits to be sorted
    terminal, its_side = pty.openpty()
    with subprocess.Popen([TALLY, "report", "-i", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=its_side, env={"TERM": "xterm"}) as process:
        process.stdin.write(recording.as_pipe())
        for _ in range(300):
            process.stdin.write(b"".join(recording.records))
            if select.select([terminal], [], [], 0.1)[0]:
                break
    assert select.select([terminal], [], [], 0)[0]
    assert re.match(rb"\r\x1b\[Ktally: read \d+ MiB", os.read(terminal, 65536))
    os.close(terminal)
    os.close(its_side)
