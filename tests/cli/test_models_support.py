"""Counting modelled events, in programs made of a few lines of assembly; and what such a program costs
when it is empty."""
import tempfile
from pathlib import Path

import pytest

from soft_support import SOURCES, native, needs_translator
from support import TALLY, need_program, run

pytestmark = needs_translator

# By cachegrind's names, where it has them.
NAMES = {
    "Dr": "L1-dcache-loads", "D1mr": "L1-dcache-load-misses", "DLmr": "LLC-load-misses",
    "Dw": "L1-dcache-stores", "D1mw": "L1-dcache-store-misses", "DLmw": "LLC-store-misses",
    "DLr": "LLC-loads", "DLw": "LLC-stores", "I1mr": "L1-icache-load-misses",
    "LL": "cache-references", "LLm": "cache-misses", "TLB": "dTLB-load-misses",
    "mispredicts": "branch-misses", "cycles": "cycles",
    "bytes": "soft/string-bytes/", "syscalls": "soft/syscalls/", "atomics": "soft/atomics/",
    "Ir": "instructions",
}
EVERY_EVENT = tuple(NAMES)
TEXT, DATA = 0x401000, 0x10000000


def assemble(folder, body):
    """`body` may use the macros of pieces.h. It starts 5 bytes into a page, and 12 bytes follow it."""
    source = f'#include "pieces.h"\n_start: mov $data, %ebx\n{body}\nexit_with 0\n'
    run(need_program("gcc"), "-nostdlib", "-static", f"-I{SOURCES}/modelled",
        f"-Wl,-Ttext={TEXT:#x},-Tbss={DATA:#x}", "-xassembler-with-cpp", "-", "-o", folder / "program",
        input=source)
    return folder / "program"


def spelled(events):
    return ",".join(NAMES[event] for event in events)


def modelled(*command, events=EVERY_EVENT, flags=(), launcher=(TALLY,), status=0, **options):
    """With a `status`, the command must end so, and be counted in full."""
    with tempfile.NamedTemporaryFile("r") as report:
        outcome = native(*launcher, "stat", "--soft", "-x,", "-o", report.name, *flags, "-e", spelled(events),
                         "--", *command, **options)
        rows = [line.split(",") for line in Path(report.name).read_text().splitlines()
                if line and not line.startswith("#")]
    assert [row[2] for row in rows] == [NAMES[event] for event in events], outcome.stderr
    outcome.counts = {event: int(row[0]) if row[0].isdigit() else None for event, row in zip(events, rows)}
    outcome.partial = "partial" in outcome.stderr
    assert status is None or (outcome.status, outcome.partial) == (status, False), outcome.stderr
    return outcome


def assert_counts(program, expected, **options):
    """Only the models that an event needs are run, so each is counted alone too."""
    outcome = modelled(program, **options)
    found = outcome.counts
    assert outcome.only(expected) == expected
    assert (found["DLr"], found["DLw"]) == (found["D1mr"], found["D1mw"])
    assert found["LL"] == found["D1mr"] + found["D1mw"] + found["I1mr"]
    assert {event: modelled(program, events=[event], **options).counts[event]
            for event in expected} == expected


def need_cpu_flag(flag):
    if flag not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"lacks soft: this CPU has no {flag}")


def test_an_empty_program_misses_its_one_line_of_code(tmp_path):
    expected = dict.fromkeys(set(NAMES) - {"cycles"}, 0) | dict(I1mr=1, LL=1, LLm=1, syscalls=1, Ir=4)
    assert_counts(assemble(tmp_path, ""), expected)
