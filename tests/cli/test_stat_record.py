"""stat record and stat report, each also with perf on the other side."""
import random
import re
import subprocess

import pytest

from sampling import HOT_SPOTS, need_kernel_sampling, record, running, wait_until
from soft_support import needs_translator
from support import TALLY, need_program, run, tally

WORK = ("--", HOT_SPOTS, "faults", 1000)


@pytest.fixture(autouse=True)
def kernel_counts():
    need_kernel_sampling()


def stat(program, folder, subcommand, *arguments, **options):
    """The CSV lines of perf or tally, which want -x in different places."""
    words = ("-x,", subcommand) if program == "perf" else (subcommand, "-x,")
    result = run(need_program("perf") if program == "perf" else TALLY, "stat", *words, *arguments, cwd=folder,
                 stdout=subprocess.DEVNULL, **options)  # perf would record into a pipe
    return [line.strip() for line in result.stderr.splitlines() if "," in line and not line.startswith("#")]


def counts(lines):
    """Up to the event's name, since the two programs derive other figures."""
    return sorted(re.match(r".*?,(page-faults|task-clock|duration_time)", line)[0] for line in lines)


@pytest.mark.parametrize("flags", [
    "-e task-clock,page-faults,cycles,duration_time,user_time", "--source kernel", "-e page-faults -I 10",
    "-e page-faults --per-thread", "-e page-faults -a", "-e page-faults,cpu-clock -a -A -I 20",
    "-e page-faults -a --per-core", "-e page-faults -a --per-node", "-e page-faults/name=odd/,cs -D 1",
])
def test_a_report_repeats_what_was_printed(tmp_path, flags):
    if "-a" in flags:
        need_kernel_sampling("-a")
    printed = stat("tally", tmp_path, "record", *flags.split(), "sh", "-c",
                   f"{HOT_SPOTS} faults 1000; sleep 0.05")
    assert stat("tally", tmp_path, "report") == printed != []


@needs_translator
def test_emulated_counts_stay_marked(tmp_path):
    printed = tally("stat", "record", "--soft", "-j", "-e", "instructions,branches", *WORK,
                    cwd=tmp_path).stderr
    assert tally("stat", "report", "-j", cwd=tmp_path).stderr == printed and "emulated" in printed


@pytest.mark.parametrize("recorder, reporter", [("tally", "perf"), ("perf", "tally")])
@pytest.mark.parametrize("flags", ["", "-a", "-a -A", "-a --per-socket", "-a --per-core", "-a --per-node",
                                   "-I 10000"])
def test_perf_and_tally_read_each_other(tmp_path, recorder, reporter, flags):
    """perf has no interval for a command that ends at once, and no count for one in which it never ran."""
    if "-a" in flags:
        need_kernel_sampling("-a")
    command = ("--", "sleep", 1) if "-I" in flags else WORK
    stat(recorder, tmp_path, "record", "-e", "task-clock,page-faults", *flags.split(), *command)
    assert counts(stat(reporter, tmp_path, "report")) == counts(stat(recorder, tmp_path, "report")) != []


def test_counts_are_added_up_afresh(tmp_path):
    need_kernel_sampling("-a")
    total, = stat("tally", tmp_path, "record", "-a", "-e", "page-faults", *WORK)
    for flag, column in [("-A", 1), ("--per-core", 2), ("--per-die", 2), ("--per-socket", 2)]:
        lines = stat("tally", tmp_path, "report", flag)
        assert sum(int(line.split(",")[column]) for line in lines) == int(total.split(",")[0]) > 1000
        assert counts(lines) == counts(stat("perf", tmp_path, "report", flag))


@pytest.mark.parametrize("reporter", ["tally", "perf"])
def test_a_pipe(tmp_path, reporter):
    piped = tally("stat", "record", "-x,", "-e", "page-faults", "-o", "-", *WORK, text=False, cwd=tmp_path)
    printed = re.search(r"\d+,,page-faults", piped.stderr.decode())[0]
    lines = stat(reporter, tmp_path, "report", "-i", "-", input=piped.stdout.decode("latin-1"),
                 encoding="latin-1")
    assert counts(lines) == [printed] and not list(tmp_path.iterdir())


def test_a_killed_recording_gives_its_intervals(tmp_path):
    with running(TALLY, "stat", "record", "-e", "page-faults", "-I", 20, "sleep", 600,
                 cwd=tmp_path) as recorder:
        wait_until(lambda: len(stat("tally", tmp_path, "report", status=None)) > 2)
        recorder.kill()
    report = tally("stat", "report", cwd=tmp_path).stderr
    assert report.count("page-faults") >= 2 and "finished" in report


def test_the_status_is_passed_on_and_the_previous_file_kept(tmp_path):
    (tmp_path / "perf.data").write_text("before")
    tally("stat", "record", "./absent", status=127, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]
    tally("stat", "record", "sh", "-c", "exit 9", status=9, cwd=tmp_path)
    assert (tmp_path / "perf.data.old").read_text() == "before"


@pytest.mark.parametrize("flags, words", [("-r 2", "one run"), ("-o absent/x", "cannot create"),
                                          ("-I 10 --per-thread", "threads that come after")])
def test_what_cannot_be_recorded_does_not_run(tmp_path, flags, words):
    assert words in tally("stat", "record", *flags.split(), "touch", "ran", status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_reported(tmp_path):
    record(tmp_path, "true")
    assert "holds no counts" in tally("stat", "report", status=2, cwd=tmp_path).stderr
    stat("tally", tmp_path, "record", "true")
    assert "counted tasks" in tally("stat", "report", "--per-core", status=2, cwd=tmp_path).stderr
    assert "being read" in tally("stat", "report", "-o", "perf.data", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("flags", ["-a --per-core -I 10", "--per-thread"])
def test_damage_is_never_a_crash(tmp_path, flags):
    need_kernel_sampling("-a")
    stat("tally", tmp_path, "record", "-e", "task-clock,cycles,duration_time", *flags.split(), "sleep",
         "0.02")
    whole, generator = (tmp_path / "perf.data").read_bytes(), random.Random(5)
    for _ in range(120):
        damaged = bytearray(whole)
        for _ in range(generator.randint(1, 12)):
            damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 2, 0x7f, 0xff])
        (tmp_path / "damaged").write_bytes(damaged)
        result = tally("stat", "report", "-i", "damaged", status=None, cwd=tmp_path, errors="replace")
        assert result.returncode in (0, 2), result.stderr
