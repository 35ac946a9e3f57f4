"""A recording survives its recorder, and the one before it is kept."""
import os
import re
import resource
import subprocess
import tempfile
from pathlib import Path

import pytest

from probes import paranoid_level
from sampling import (HOT_SPOTS, NOBODY, info, need_kernel_sampling, perf_symbols, public_copy, record,
                      running, wait_until)
from support import TALLY, need_program, need_root, run, tally

FAULTS = ("-e", "page-faults:u", "-c", 1)


@pytest.fixture(autouse=True)
def kernel_samples():
    need_kernel_sampling()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_previous_file_becomes_old(tmp_path):
    first = record(tmp_path, *FAULTS, "true")[0].read_bytes()
    path, _, _ = record(tmp_path, *FAULTS, "true")
    assert (tmp_path / "perf.data.old").read_bytes() == first != path.read_bytes()
    assert names(tmp_path) == ["perf.data", "perf.data.old"] and path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("command, status", [("./absent", 127), ("./perf.data", 126)])
def test_a_command_that_cannot_run_costs_no_recording(tmp_path, command, status):
    for name in ["perf.data", "perf.data.old"]:
        (tmp_path / name).write_text(name)
    assert command in tally("record", command, status=status, cwd=tmp_path).stderr
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["perf.data", "perf.data.old"]


def test_a_link_is_followed(tmp_path):
    (tmp_path / "real").write_text("before")
    (tmp_path / "perf.data").symlink_to("real")
    path, claimed, _ = record(tmp_path, *FAULTS, "true")
    assert path.is_symlink() and (tmp_path / "real.old").read_text() == "before"
    assert info(tmp_path / "real")["samples"] == claimed


def test_a_backup_never_replaces_what_is_no_regular_file(tmp_path):
    (tmp_path / "perf.data").write_text("before")
    os.mkfifo(tmp_path / "perf.data.old")
    assert "not a regular file" in tally("record", "true", status=2, cwd=tmp_path).stderr
    assert (tmp_path / "perf.data").read_text() == "before" and (tmp_path / "perf.data.old").is_fifo()


def test_a_named_pipe_gets_a_stream(tmp_path):
    os.mkfifo(tmp_path / "perf.data")
    with running(TALLY, "record", *FAULTS, HOT_SPOTS, "faults", 100, cwd=tmp_path) as recorder:
        stream = (tmp_path / "perf.data").read_bytes()
        assert recorder.wait(60) == 0
    script = run(need_program("perf"), "script", "-i", "-", input=stream, text=False).stdout
    assert script.count(b" touch+") == 100 and names(tmp_path) == ["perf.data"]


def test_a_reader_that_leaves_ends_the_recording(tmp_path):
    with running(TALLY, "record", "-e", "cpu-clock:u", "-o", "-", HOT_SPOTS, "loop", 10**13,
                 stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        recorder.stdout.close()
        assert recorder.wait(60) == 125 and "Broken pipe" in recorder.stderr.read()


@pytest.mark.parametrize("flags", [(), ("-z",)], ids=" ".join)
def test_a_killed_recording_is_readable(tmp_path, flags):
    path = tmp_path / "perf.data"
    with running(TALLY, "record", *FAULTS, *flags, "sh", "-c", f"{HOT_SPOTS} faults 700; sleep 600",
                 cwd=tmp_path) as recorder:
        wait_until(lambda: tally("script", "-i", path, status=None).stdout.count(" touch+") == 700)
        recorder.kill()
    script = tally("script", "-i", path)
    assert len(re.findall(r"page-faults:u: +\w+ touch\+", script.stdout)) == 700
    assert "finished" in script.stderr
    if not flags:
        assert perf_symbols(path)["touch"] == 700


@pytest.mark.parametrize("limit", [20_001, 50_000])
def test_a_full_disk_leaves_whole_records(tmp_path, limit):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    path, _, result = record(tmp_path, *FAULTS, HOT_SPOTS, "faults", 5000, status=125, preexec_fn=limit_files)
    assert "cannot write to 'perf.data'" in result.stderr
    sample_size = 40
    assert limit - sample_size < path.stat().st_size <= limit
    assert info(path)["samples"] == perf_symbols(path).total() > (limit - 4000) / sample_size


def test_buffers_shrink_to_the_limit_on_locked_memory():
    need_root()
    if paranoid_level() not in range(3):
        pytest.skip("needs perf_event_paranoid to be 0 to 2")  # -1 lifts the limit
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        result = run("prlimit", "--memlock=65536", public_copy(folder), "record", "-m", "64M", "-e",
                     "page-faults",
                     "-c", 1, "true", cwd=folder, **NOBODY)
        assert re.search(r"shrank to \d+ KiB .*ulimit -l is 64,", result.stderr)
        assert info(folder / "perf.data")["samples"] > 0
