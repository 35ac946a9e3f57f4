"""tally stat's formats, and where they go."""
import csv
import json
import os
import re
import subprocess

import pytest

from counting import WORK, WRITES, parse, started, stat
from probes import need
from support import TALLY, need_program, run, tally

GERMAN = {"LC_ALL": "de_DE.UTF-8"}


@pytest.fixture(autouse=True)
def can_count():
    need("software")


def fields(text, separator=","):
    return [row for row in csv.reader(text.splitlines(), delimiter=separator)
            if row and not row[0].startswith("#")]


def shape(value):
    """A field with its numbers blanked out, but not their decimals."""
    return re.sub(r"(?<![.\d])\d+", "N", re.sub(r"(?<=\.)\d+", lambda digits: "d" * len(digits[0]), value))


@pytest.mark.parametrize("mode", [[], ["-r", "2"], ["-I", "10000"], ["-a", "-A"], ["-a", "--per-core"],
                                  ["-a", "--per-socket", "-I", "10000", "--summary"]])
def test_columns_and_keys_are_perfs(mode):
    need("kernel", *(["cpus"] if "-a" in mode else []))
    # perf prints no interval if the command has ended by the time that it first looks.
    command = ["sleep", 1] if "-I" in mode else ["true"]

    def both(*options):
        return [run(tool, "stat", *options, *mode, "-e", "cpu-clock,emulation-faults", *command).stderr
                for tool in (TALLY, need_program("perf"))]

    ours, perfs = ([[shape(field) for field in row] for row in fields(text)] for text in both("-x,"))
    assert ours == perfs
    ours, perfs = ([[(key, type(value)) for key, value in row.items()] for row in parse(text)]
                   for text in both("-j"))
    assert ours == perfs


def test_text_looks_like_perfs():
    need("kernel")
    ours, perfs = (run(tool, "stat", "-e", "task-clock,emulation-faults", "true").stderr
                   for tool in (TALLY, need_program("perf")))
    assert shape(ours).split() == shape(perfs).split()


def test_only_text_follows_the_locale():
    need("breakpoints")
    if "de_DE.utf8" not in run("locale", "-a").stdout:
        pytest.skip("the German locale is not installed")
    command = ["-e", f"task-clock,{WRITES}", WORK, "writes", 12345]
    assert {len(row) for row in fields(tally("stat", "-x,", *command, env=GERMAN).stderr)} == {7}
    assert stat(*command, env=GERMAN)[1]["counter-value"] == "12345.000000"
    assert " 12.345 " in tally("stat", *command, env=GERMAN).stderr
    assert " 12345 " in tally("stat", "--no-big-num", *command, env=GERMAN).stderr


def test_outside_text_stays_text():
    event = "software/config=2,period=1000/u"
    command = ["--per-thread", "-e", event, WORK, "name", 'a"b,c\x1b[2J']
    [row] = stat(*command)
    assert row["thread"].startswith('a"b,c\x1b[2J-') and row["event"] == event
    [row] = fields(tally("stat", "-x,", *command).stderr)
    assert row[0].startswith('a"b,c\\x1b[2J-') and row[3] == event
    assert "\x1b" not in tally("stat", *command).stderr


def test_metric_only():
    command = ["--metric-only", "--metric", "twice=2*page\\-faults/page\\-faults", "true"]
    assert float(stat(*command)[0]["twice"]) == 2
    heading, figures = fields(tally("stat", "-x,", *command).stderr)
    assert float(dict(zip(heading, figures))["twice"]) == 2


def test_csv_summary():
    command = ["stat", "-x,", "-I", "1000", "--summary", "-e", "faults:u"]
    assert fields(tally(*command, "true").stderr)[-1][0].strip() == "summary"
    assert fields(tally(*command, "--no-csv-summary", "true").stderr)[-1][2] == "faults:u"


def test_table_lists_each_run():
    assert len(re.findall(r"\([+-][\d.]+\) #", tally("stat", "-n", "-r", "4", "--table", "true").stderr)) == 4


def test_output_file_append_and_descriptor(tmp_path):
    file = tmp_path / "counts"
    for options, lines in (([], 1), (["--append"], 2), ([], 1)):
        assert not tally("stat", "-x;", "-e", "faults:u", "-o", file, *options, "true").stderr
        assert len(fields(file.read_text(), ";")) == lines
    assert json.loads(tally("stat", "-j", "-e", "faults:u", "--log-fd", "1", "true").stdout)
    assert not tally("stat", "--quiet", "true").stderr


def test_a_full_disk_is_an_error():
    assert "No space left" in tally("stat", "-o", "/dev/full", "true", status=125).stderr


def test_a_closed_pipe_is_an_error():
    reader, writer = os.pipe()
    os.close(reader)
    result = tally("stat", "-I", "10", "--log-fd", "1", "sleep", "60", stdout=writer, status=125)
    os.close(writer)
    assert "Broken pipe" in result.stderr


def test_intervals_are_not_held_back():
    with started(TALLY, "stat", "-j", "-I", "10", "-e", "faults", "--log-fd", "1", WORK, "await") as counter:
        assert "interval" in json.loads(counter.stdout.readline())
        counter.stdin.close()
        assert counter.wait() == 0


def test_a_link_named_perf_uses_only_the_kernel(tmp_path):
    need("soft")
    link = tmp_path / "perf"
    link.symlink_to(TALLY)
    command = [link, "stat", "-j", "-e", "instructions:u", "true"]
    assert "emulated" not in run(*command, stdin=subprocess.DEVNULL).stderr
    assert "emulated" in run(*command, env={"TALLY_SOURCE": "soft"}).stderr
