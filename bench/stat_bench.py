"""starting, reading, parsing and intervals, beside Debian's perf"""
import os
import subprocess
import time
from pathlib import Path

from harness import BUILD, ROOT, TALLY, Skip, need_program, peak_memory, report, side_by_side

TRACEPOINTS = 300


def start_up(perf: str) -> None:
    commands = [[tool, "stat", "-o", "/dev/null", "true"] for tool in (TALLY, perf)]
    ours, perfs = side_by_side(commands, 200)
    report("stat true: time / perf's", ours.wall / perfs.wall,
           f"{ours.wall * 1e3:.2f} ms, {perfs.wall * 1e3:.2f} ms", at_most=0.25)
    our_peak, perfs_peak = map(peak_memory, commands)
    report("stat true: peak memory / perf's", our_peak / perfs_peak,
           f"{our_peak:.1f} MiB, {perfs_peak:.1f} MiB", at_most=1)


def library(*arguments: str) -> list[int]:
    output = subprocess.check_output([BUILD / "bench" / "bench_library", *arguments])
    return [int(word) for word in output.split()]


def reading_and_parsing() -> None:
    ours, bare = library("read")
    report("library read of a group of 3 / bare read(2)", ours / bare, f"{ours} ns, {bare} ns", at_most=1.05)
    many, few = library("parse", str(ROOT / "tests" / "data" / "machines" / "sapphirerapids.sysfs"))
    report("parse and regroup: 10,000 events / 1,000", many / few,
           f"{many / 1e6:.2f} ms, {few / 1e6:.2f} ms", at_most=12)


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def resident_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def watch_intervals(tool: str, events: str, period_ms: int, intervals: int) -> tuple[float, int]:
    """CPU seconds an interval, and the growth of memory in KiB, once the count is under way."""
    command = [tool, "stat", "-a", "-I", str(period_ms), "-e", events, "--log-fd", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as counter:
        def skip_intervals(count: int) -> None:
            assert counter.stdout
            for _ in range(count * TRACEPOINTS):
                while (line := counter.stdout.readline()).startswith(b"#"):
                    pass
                if not line:
                    raise Skip(f"{tool} cannot count tracepoints on all CPUs")

        skip_intervals(20)
        cpu, memory = cpu_seconds(counter.pid), resident_kib(counter.pid)
        skip_intervals(intervals)
        result = (cpu_seconds(counter.pid) - cpu) / intervals, resident_kib(counter.pid) - memory
        counter.kill()
        return result


def intervals(perf: str) -> None:
    listed = subprocess.run([TALLY, "list", "--raw-dump", "syscalls:sys_enter_*"], check=True, text=True,
                            capture_output=True).stdout.split()
    if len(listed) < TRACEPOINTS:
        raise Skip(f"fewer than {TRACEPOINTS} system call tracepoints can be read")
    events = ",".join(listed[:TRACEPOINTS])
    # While this holds the tracepoints open, the others need not wait for each one to be torn down.
    with subprocess.Popen([TALLY, "stat", "--quiet", "-e", events, "cat"], stdin=subprocess.PIPE):
        time.sleep(1)
        ours, perfs = (watch_intervals(tool, events, 10, 500)[0] for tool in (TALLY, perf))
        report("300 tracepoints, -a -I 10: CPU an interval / perf's", ours / perfs,
               f"{ours * 1e6:.0f} us, {perfs * 1e6:.0f} us", at_most=0.5)
        report("KiB of memory gained over 10,000 intervals", watch_intervals(TALLY, events, 1, 10000)[1],
               at_most=0)


def main() -> None:
    perf = need_program("perf")
    start_up(perf)
    reading_and_parsing()
    intervals(perf)
