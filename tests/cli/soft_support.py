"""Running a program three ways: natively, on the software PMU, and under the single-stepping oracle."""
import os
import platform
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from probes import need
from support import PROGRAMS, ROOT, TALLY

SOURCES = ROOT / "tests" / "soft"
COUNTED = {path.stem: path.read_text() for path in sorted(SOURCES.glob("counted/*.S"))}
ORACLE_EVENTS = ("instructions", "branches", "conditional-branches", "taken-branches", "calls", "returns",
                 "indirect-branches")
EVENTS = (*ORACLE_EVENTS, "loads", "stores")

# What is counted decides what code the translator emits, so each of these is a path of its own.
EVENT_SETS = {"all": EVENTS, "plain": ("instructions", "branches")}

# Small, because glibc spends 500 instructions on each variable, and the oracle steps through them.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}

NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}  # it needs ptrace

needs_translator = pytest.mark.skipif(platform.machine() != "x86_64", reason="lacks soft: x86-64")


@dataclass
class Outcome:
    status: int  # as a shell gives it
    stdout: bytes
    stderr: str
    counts: dict
    partial: bool = False

    def only(self, events):
        return {event: self.counts[event] for event in events}


def spell(event):
    return f"{event}:u" if event in EVENT_SETS["plain"] else f"soft/{event}/"


def native(*command, env=None, timeout=120, stdin=b"", **options):
    """Run in a process group of its own, so that a hang leaves nothing spinning."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, env=ENVIRONMENT | (env or {}), start_new_session=True,
                          **options) as process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Outcome(status, stdout, stderr.decode(errors="replace"), {})


def translated(*command, events=EVENTS, flags=(), launcher=(TALLY,), **options):
    with tempfile.NamedTemporaryFile("r") as report:
        os.chmod(report.name, 0o666)
        outcome = native(*launcher, "stat", "--soft", "-x,", "-o", report.name, *flags,
                         "-e", ",".join(map(spell, events)), "--", *command, **options)
        rows = [line.split(",") for line in Path(report.name).read_text().splitlines()
                if line and not line.startswith("#")]
    assert [row[2] for row in rows] == list(map(spell, events)), outcome.stderr
    outcome.counts = {event: int(row[0]) if row[0].isdigit() else None for event, row in zip(events, rows)}
    outcome.partial = "partial" in outcome.stderr
    return outcome


def stepped(*command, flags=(), **options):
    need("ptrace", "personality")
    with tempfile.NamedTemporaryFile("r") as report:
        outcome = native(PROGRAMS / "step_oracle", "-o", report.name, *flags, *command, **options)
        outcome.counts = {event: int(count) for event, count in map(str.split, report)}
    assert tuple(outcome.counts) == ORACLE_EVENTS, outcome.stderr
    return outcome


def assert_unchanged(expected, found):
    """The translated run did what the native one did, and all of it was counted."""
    assert (found.status, found.stdout) == (expected.status, expected.stdout), found.stderr
    assert not found.partial, found.stderr
    assert found.counts["instructions"] > found.counts["branches"] > 0


def by_hand(name, heading="expect"):
    """What the comment at the top of counted/NAME.S says that the program does."""
    words = " ".join(re.findall(rf"{heading}: (.*)", COUNTED[name])).split()
    return dict.fromkeys([*EVENTS, "status"], 0) | {
        key: int(value) for key, value in (word.split("=") for word in words)}
