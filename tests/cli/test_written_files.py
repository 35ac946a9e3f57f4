"""What every file that tally writes has in common: one writer, and an old one that stays whole."""
import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from sampling import (HOT_SPOTS, NOBODY, info, need_kernel_sampling, public_copy, record, running,
                      wait_until)
from soft_support import needs_translator
from support import DATA, TALLY, need_root, run, tally

RECORDING = DATA / "recordings" / "0.1-unfinished.data"
COUNTS = DATA / "recordings" / "0.1-counts.data"
FAULTS = ("-e", "page-faults:u")
# Each writes more than LIMIT bytes to the file "out".
WRITERS = {
    "check --save": ["check", *FAULTS, "--save", "out", "true"],
    "check": ["check", *FAULTS, "--save", "base", "-o", "out", "true"],
    "compare": ["compare", *FAULTS, "-r3", "-o", "out", "true", "true"],
    "report": ["report", "-i", RECORDING, "-o", "out"],
    "report --html": ["report", "-i", RECORDING, "--html", "out"],
    "report --pprof": ["report", "-i", RECORDING, "--pprof", "out"],
    "script": ["script", "-i", RECORDING, "-o", "out"],
    "info": ["info", "-i", RECORDING, "-o", "out"],
    "list": ["list", "-o", "out"],
    "explain": ["explain", "-o", "out", "cycles"],
    "machine": ["machine", "-o", "out"],
    "stat": ["stat", *FAULTS, "-o", "out", "true"],
    "stat --prometheus": ["stat", *FAULTS, "--prometheus", "out", "true"],
    "stat report": ["stat", "report", "-i", COUNTS, "-o", "out"],
}
RECORDERS = {"record": ["record", "-c1", *FAULTS, "-o", "out"],
             "stat record": ["stat", "record", *FAULTS, "-o", "out"]}
LIMIT = 40
OLD = "an earlier result\n" * 200


@pytest.fixture(autouse=True)
def kernel_counts():
    need_kernel_sampling()


def limit_files(size=LIMIT):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("writer", WRITERS)
def test_a_limit_on_file_size_is_an_error_and_costs_no_file(tmp_path, writer):
    def fail():
        result = tally(*WRITERS[writer], cwd=tmp_path, status=125, preexec_fn=limit_files())
        assert "File too large" in result.stderr

    if writer != "check":  # its baseline fails first, when the report's file is there and empty
        fail()
        assert names(tmp_path) == []
    (tmp_path / "out").write_text(OLD)
    fail()
    assert names(tmp_path) == ["out"] and (tmp_path / "out").read_text() == OLD


def test_long_output_replaces_the_old_only_once_it_is_whole(tmp_path):
    path = record(tmp_path, "-c1", *FAULTS, HOT_SPOTS, "faults", 5000)[0]
    out, expected = tmp_path / "out", tally("script", "-i", path).stdout
    out.write_text(OLD)
    tally("script", "-i", path, "-o", out, status=125, preexec_fn=limit_files(len(expected) - 1))
    assert len(expected) > 4 << 16 and out.read_text() == OLD
    tally("script", "-i", path, "-o", out, preexec_fn=limit_files(len(expected)))
    assert out.read_text() == expected and names(tmp_path) == ["out", "perf.data"]


@pytest.mark.parametrize("arguments", [["--help"], ["stat", "--help"], ["list"], ["script", "-i", RECORDING]],
                         ids=lambda arguments: arguments[0])
def test_the_limit_is_an_error_on_standard_output_too(tmp_path, arguments):
    with open(tmp_path / "out", "w") as out:
        assert "File too large" in tally(*arguments, stdout=out, status=125, preexec_fn=limit_files()).stderr


@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN], ids=["default", "ignored"])
@pytest.mark.parametrize("tool", [
    ["stat", *FAULTS], ["record", *FAULTS], ["stat", "record", *FAULTS],
    ["check", *FAULTS, "--save", "base", "--show-output"],
    pytest.param(["stat", "--soft", "-e", "instructions"], marks=needs_translator),
], ids=" ".join)
def test_the_command_inherits_what_tally_did_for_sigxfsz(tmp_path, tool, inherited):
    shown = tally(*tool, "grep", "SigIgn", "/proc/self/status", cwd=tmp_path,
                  preexec_fn=lambda: signal.signal(signal.SIGXFSZ, inherited)).stdout
    assert int(shown.split()[1], 16) >> (signal.SIGXFSZ - 1) & 1 == (inherited == signal.SIG_IGN)


def test_a_command_is_not_blamed_when_its_messages_meet_the_limit(tmp_path):
    result = tally("check", *FAULTS, "--save", "base", "sh", "-c", "seq 9999 >&2", cwd=tmp_path, status=125,
                   preexec_fn=limit_files(4096))
    assert "--show-output" in result.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_keeps_its_mode_its_owner_and_the_link_to_it(tmp_path, writer):
    real = tmp_path / "real"
    (tmp_path / "out").symlink_to("real")
    tally(*WRITERS[writer], cwd=tmp_path, umask=0o027)
    assert real.stat().st_mode & 0o777 == 0o640
    real.write_text(OLD)
    real.chmod(0o600)
    owner = (os.geteuid() or 12345, os.getegid() or 23456)
    os.chown(real, *owner)
    tally(*WRITERS[writer], cwd=tmp_path)
    assert (tmp_path / "out").is_symlink() and b"an earlier result" not in real.read_bytes()
    assert (real.stat().st_mode & 0o777, real.stat().st_uid, real.stat().st_gid) == (0o600, *owner)


def test_a_baseline_keeps_its_access_list(tmp_path):
    entries = [(0x01, 6, -1), (0x02, 4, 12345), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    (tmp_path / "out").write_text(OLD)
    try:
        os.setxattr(tmp_path / "out", "system.posix_acl_access", access)
    except OSError:
        pytest.skip("the file system has no access lists")
    tally(*WRITERS["check --save"], cwd=tmp_path)
    assert os.getxattr(tmp_path / "out", "system.posix_acl_access") == access


@needs_translator
def test_a_shared_baseline_stays_its_owners():
    need_root()
    with tempfile.TemporaryDirectory() as name:
        base = Path(name) / "base"
        base.write_text(OLD)
        base.chmod(0o666)
        run(public_copy(base.parent), "check", "--soft", "--save", base, "true", **NOBODY)
        assert base.stat().st_uid == 0 and json.loads(base.read_text())["command"] == "true"
        assert not list(base.parent.glob(".*"))


def test_a_reader_that_holds_the_file_open_sees_the_new_output(tmp_path):
    (tmp_path / "out").write_text(OLD)
    with open(tmp_path / "out") as reader:
        tally(*WRITERS["stat"], cwd=tmp_path)
        assert "page-faults" in reader.read()


@pytest.mark.parametrize("report", ["/dev/full", "closed pipe"])
def test_a_baseline_is_kept_when_the_report_fails(tmp_path, report):
    (tmp_path / "out").write_text(OLD)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, open("/dev/full", "w") as full:
        tally(*WRITERS["check --save"], cwd=tmp_path, status=125,
              stdout=full if report == "/dev/full" else pipe)
    assert names(tmp_path) == ["out"] and (tmp_path / "out").read_text() == OLD


def test_a_baseline_that_cannot_be_saved_is_refused_before_the_run(tmp_path):
    tally("check", *FAULTS, "--save", "absent/base", "touch", "ran", cwd=tmp_path, status=2)
    assert names(tmp_path) == []


def test_the_report_may_not_go_where_a_new_baseline_will(tmp_path):
    result = tally("check", *FAULTS, "--save", "base", "-o", "./base", "true", cwd=tmp_path, status=2)
    assert "would overwrite the baseline" in result.stderr and names(tmp_path) == []


RUNNERS = RECORDERS | {"stat": WRITERS["stat"][:-1], "check": WRITERS["check --save"][:-1]}


@pytest.mark.parametrize("before", [None, "", OLD], ids=["new", "empty", "old"])
@pytest.mark.parametrize("first", RUNNERS)
def test_a_second_writer_is_refused_before_its_command_runs(tmp_path, first, before):
    if before is not None:
        (tmp_path / "out").write_text(before)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "out").symlink_to("../out")
    with running(TALLY, *RUNNERS[first], "sh", "-c", "touch began; read line", cwd=tmp_path,
                 stdin=subprocess.PIPE) as writer:
        wait_until((tmp_path / "began").exists)
        for second in RUNNERS.values():
            refusal = tally(*second, "touch", "ran", cwd=tmp_path / "other", status=2).stderr
            assert "another run of tally is writing 'out'" in refusal
        tally("stat", *FAULTS, "-o", "another", "true", cwd=tmp_path)
        writer.communicate("\n", timeout=60)
    assert writer.returncode == 0 and names(tmp_path / "other") == ["out"]
    assert b"page-faults" in (tmp_path / "out").read_bytes()
    tally(*RUNNERS[first], "true", cwd=tmp_path)


def test_of_many_recorders_started_at_once_one_runs(tmp_path):
    command = [str(TALLY), *RECORDERS["record"], "sh", "-c", "echo >> ran; read line"]
    recorders = [subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) for _ in range(4)]
    ran = tmp_path / "ran"
    try:
        wait_until(lambda: ran.exists() and len(ran.read_text())
                   + sum(each.poll() is not None for each in recorders) == 4)
    finally:
        for each in recorders:
            each.communicate(b"\n", timeout=60)
    assert sorted(each.returncode for each in recorders) == [0, 2, 2, 2]
    assert names(tmp_path) == ["out", "ran"] and info(tmp_path / "out")["complete"]


def test_a_killed_writer_holds_no_claim(tmp_path):
    with running(TALLY, *RECORDERS["record"], "sleep", 600, cwd=tmp_path):
        wait_until((tmp_path / "out").exists)
    tally(*RECORDERS["record"], "true", cwd=tmp_path)


def test_appending_runs_share_a_file(tmp_path):
    append = ["stat", *FAULTS, "-x,", "--append", "-o", "out"]
    tally(*append, TALLY, *append, "true", cwd=tmp_path)
    assert (tmp_path / "out").read_text().count("page-faults") == 2


@pytest.mark.parametrize("recorder", RECORDERS)
def test_a_recording_that_another_program_takes_away_is_reported(tmp_path, recorder):
    tool = RECORDERS[recorder] + ["-I10"] * (recorder == "stat record")
    wait = "until [ -e out ]; do sleep 0.01; done; "
    assert "is lost" in tally(*tool, "sh", "-c", wait + "rm out", cwd=tmp_path, status=125).stderr
    assert f"to {tmp_path}/moved" in tally(*tool, "sh", "-c", wait + "mv out moved", cwd=tmp_path).stderr
    assert info(tmp_path / "moved")["complete"]


def test_a_recording_can_go_to_a_file_with_no_name(tmp_path):
    with open(os.memfd_create("recording"), "r+b") as memory, open(tmp_path / "copy", "wb") as copy:
        os.pwrite(memory.fileno(), OLD.encode(), 0)
        tally("record", *FAULTS, "-o", f"/dev/fd/{memory.fileno()}", "true", pass_fds=[memory.fileno()])
        shutil.copyfileobj(memory, copy)
    assert info(tmp_path / "copy")["complete"]
