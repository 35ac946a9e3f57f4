"""report and script beside perf's, on a recording of about 350,000 call chains"""
import json
import struct
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, TALLY, Skip, need_program, peak_memory, report, side_by_side

SAMPLES = 350_000
FREQUENCY = 25_000
SAMPLE_RECORD, FINISHED_ROUND = 9, 68
TIME_IN_SAMPLE = 24  # after the header, the address and the ids


def record(perf: str, path: Path) -> None:
    command = [perf, "record", "-q", "-N", "-g", "-e", "cpu-clock", "-F", str(FREQUENCY), "-o", str(path),
               str(BUILD / "bench" / "bench_callers"), str(SAMPLES / FREQUENCY)]
    if subprocess.run(command, check=False).returncode:
        raise Skip("perf cannot record here")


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


def main() -> None:
    perf = need_program("perf")
    with tempfile.TemporaryDirectory() as folder:
        once, tenfold = Path(folder, "once.data"), Path(folder, "tenfold.data")
        record(perf, once)
        repeat(once, tenfold, 10)
        facts = json.loads(subprocess.check_output([TALLY, "info", "--json", "-i", once]))
        print(f"  {facts['samples']:,} samples in {once.stat().st_size / 1e6:.0f} MB")
        for words, target in ((["report", "--stdio"], 10), (["script"], 4)):
            commands = [[program, *words, "-i", str(path)]
                        for program, path in ((TALLY, once), (perf, once), (TALLY, tenfold))]
            ours, theirs, longer = side_by_side(commands, runs=3)
            our_peak, their_peak, longer_peak = map(peak_memory, commands)
            name = words[0]
            report(f"{name}: perf's CPU time over tally's", theirs.cpu / ours.cpu,
                   f"{theirs.cpu:.2f} s, {ours.cpu:.2f} s", at_least=target)
            report(f"{name}: tally's peak memory over perf's", our_peak / their_peak,
                   f"{our_peak:.0f} MiB, {their_peak:.0f} MiB", at_most=1)
            report(f"{name}: CPU time for ten times the samples", longer.cpu / ours.cpu, at_most=11)
            report(f"{name}: peak memory for ten times the samples", longer_peak / our_peak)
