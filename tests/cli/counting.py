"""Helpers for the tests that count on the real kernel."""
import json
import subprocess
from contextlib import contextmanager

from probes import need
from support import PROGRAMS, tally

WORK = PROGRAMS / "work"
WRITES = "mem:0x20000000/8:w:u"
CALLS = "syscalls:sys_enter_getppid"


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def stat(*arguments, **options):
    """The objects that `tally stat -j` prints."""
    need("software")
    return parse(tally("stat", "-j", *arguments, **options).stderr)


def values(rows):
    return [float(row["counter-value"]) for row in rows]


@contextmanager
def started(*command, **options):
    """A process of our own, on pipes, which is gone when the block ends."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()
