"""report and script beside perf's, on small, large and DWARF recordings"""
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from harness import BUILD, ROOT, TALLY, Skip, need_program, peak_memory, report, side_by_side

COMMANDS = (["report", "--stdio"], ["script"])
SAMPLE_RECORD, FINISHED_ROUND = 9, 68
TIME_IN_SAMPLE = 24  # after the header, the address and the ids


class Recording(NamedTuple):
    name: str
    options: str
    workload: Sequence[str]
    at_least: float | None = None


PYTHON = [sys.executable, str(ROOT / "bench" / "report_work.py")]
COMPILER = ["sh", "-c", 'while gcc -O2 -g -c -o /dev/null -D_GNU_SOURCE -I"$0/src" -I"$0/include" "$@"; do '
            "[ $((n += 1)) -lt 200 ] || break; done", str(ROOT), str(ROOT / "src/record/decode.c")]
RECORDINGS = (
    Recording("small, of Python", "-g -F 4000", [*PYTHON, "0.7"]),
    Recording("Python", "-g -F 20000 --max-size 20M", [*PYTHON, "30"], at_least=10),
    Recording("gcc", "-g -F 20000 --max-size 20M", COMPILER, at_least=10),
    Recording("DWARF, of Python", "--call-graph dwarf -F 2000 --max-size 50M", [*PYTHON, "30"]),
    Recording("large, with deep stacks", "-g -F 25000", [str(BUILD / "bench" / "bench_callers"), "14"]),
)


def record(perf: str, recording: Recording, path: Path) -> None:
    """At its size limit perf ends the workload, and then itself, by a signal."""
    path.unlink(missing_ok=True)
    subprocess.run([perf, "record", "-q", "-N", "-e", "cpu-clock", *recording.options.split(),
                    "-o", str(path), *recording.workload], stderr=subprocess.DEVNULL, check=False)
    if not path.exists() or not path.stat().st_size:
        raise Skip("perf cannot record here")
    samples = json.loads(subprocess.check_output([TALLY, "info", "--json", "-i", path],
                                                 stderr=subprocess.DEVNULL))["samples"]
    print(f"  {recording.name}: {samples:,} samples in {path.stat().st_size / 1e6:.1f} MB", flush=True)


def repeat(source: Path, target: Path, times: int) -> None:
    """The same recording with its samples over again, later each time: no new stacks."""
    data = source.read_bytes()
    start, size = struct.unpack_from("<QQ", data, 40)
    again, stamps, at = bytearray(), [], start
    while at < start + size:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        if kind == SAMPLE_RECORD:
            stamps.append((len(again) + TIME_IN_SAMPLE,
                           struct.unpack_from("<Q", data, at + TIME_IN_SAMPLE)[0]))
        if kind in (SAMPLE_RECORD, FINISHED_ROUND):
            again += data[at:at + length]
        at += length
    growth = len(again) * (times - 1)
    features = bytearray(data[at:])
    for entry in range(int.from_bytes(data[72:104], "little").bit_count()):
        struct.pack_into("<Q", features, 16 * entry,
                         struct.unpack_from("<Q", features, 16 * entry)[0] + growth)
    with target.open("wb") as out:
        out.write(data[:48] + struct.pack("<Q", size + growth) + data[56:at])
        for copy in range(1, times):
            for offset, time in stamps:
                struct.pack_into("<Q", again, offset, time + copy * 1000 * 10**9)
            out.write(again)
        out.write(features)


def compare(perf: str, words: Sequence[str], path: Path, at_least: float | None) -> None:
    ours, theirs = ([program, *words, "-i", str(path)] for program in (TALLY, perf))
    our_peak, their_peak = peak_memory(ours), peak_memory(theirs)  # this also fills the caches
    our, their, uncached = side_by_side([ours, theirs, ["env", "XDG_CACHE_HOME=/dev/null", *ours]], runs=3)
    name = f"  {words[0]}:"
    report(f"{name} perf's CPU time over tally's", their.cpu / our.cpu,
           f"{their.cpu:.3f} s, {our.cpu:.3f} s", at_least=at_least)
    report(f"{name} perf's wall time over tally's", their.wall / our.wall,
           f"{their.wall:.3f} s, {our.wall:.3f} s")
    report(f"{name} the CPU ratio without saved kernel names", their.cpu / uncached.cpu,
           f"{their.cpu:.3f} s, {uncached.cpu:.3f} s")
    report(f"{name} tally's peak memory over perf's", our_peak / their_peak,
           f"{our_peak:.0f} MiB, {their_peak:.0f} MiB", at_most=1)


def show_growth(words: Sequence[str], once: Path, tenfold: Path) -> None:
    commands = [[TALLY, *words, "-i", str(path)] for path in (once, tenfold)]
    short, long = side_by_side(commands, runs=3)
    short_peak, long_peak = map(peak_memory, commands)
    report(f"  {words[0]}: CPU time for ten times the samples", long.cpu / short.cpu, at_most=11)
    report(f"  {words[0]}: peak memory for ten times the samples", long_peak / short_peak)


def main() -> None:
    perf = need_program("perf")
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, XDG_CACHE_HOME=folder):
        path, tenfold = Path(folder, "once.data"), Path(folder, "tenfold.data")
        for recording in RECORDINGS:
            record(perf, recording, path)
            for words in COMMANDS:
                compare(perf, words, path, recording.at_least)
        repeat(path, tenfold, 10)
        for words in COMMANDS:
            show_growth(words, path, tenfold)
