"""the software PMU against native runs and cachegrind"""
import os
import tempfile
from pathlib import Path
from statistics import geometric_mean

from harness import BUILD, TALLY, Command, measure, need_program, peak_memory, report, side_by_side
from soft_workloads import short_workloads, workloads

COUNTED = [TALLY, "stat", "--soft", "-e", "instructions:u,branches:u", "--"]
EXECS = 100


def compare_workloads(folder: Path) -> None:
    cachegrind = [need_program("valgrind"), "--tool=cachegrind", "--cache-sim=no", "--branch-sim=yes",
                  f"--cachegrind-out-file={folder}/cachegrind"]
    slowdowns, leads = [], []
    for name, command in workloads(folder):
        native, counted = side_by_side([command, [*COUNTED, *command]], runs=5)
        peer = measure([*cachegrind, *command])
        slowdowns.append(counted.cpu / native.cpu)
        leads.append(peer.cpu / counted.cpu)
        report(f"{name}: CPU time, times native", slowdowns[-1],
               f"native {native.cpu:.2f} s; cachegrind {peer.cpu / native.cpu:.1f} times")
        ours, theirs = peak_memory([*COUNTED, *command]), peak_memory([*cachegrind, *command])
        report(f"{name}: peak memory, times cachegrind's", ours / theirs,
               f"{ours:.0f} MiB against {theirs:.0f}", at_most=1)
    report("CPU time, times native (geometric mean)", geometric_mean(slowdowns), at_most=1.3)
    report("times faster than cachegrind (geometric mean)", geometric_mean(leads), at_least=8)


def compare_start() -> None:
    true = need_program("true")
    native, counted = side_by_side([[true], [*COUNTED, true]], runs=100)
    report("milliseconds added to true", 1000 * (counted.wall - native.wall), at_most=10)


def compare_execs() -> None:
    """Less a run without any, which has the cost of starting tally and the shell."""
    loops = [["sh", "-c", f'for i in {"i " * count}; do "$0"; done', need_program("true")]
             for count in (0, EXECS)]
    none, many, counted_none, counted_many = side_by_side([*loops, *([*COUNTED, *each] for each in loops)],
                                                          runs=15)
    native, counted = many.wall - none.wall, counted_many.wall - counted_none.wall
    report("milliseconds added to each exec", 1000 * (counted - native) / EXECS,
           f"native {1000 * native / EXECS:.2f}", at_most=2.5)


def compare_short_workloads(folder: Path) -> None:
    for name, command, bound in short_workloads(folder):
        native, counted = side_by_side([command, [*COUNTED, *command]], runs=15)
        report(f"{name}: CPU time, times native", counted.cpu / native.cpu,
               f"native {1000 * native.cpu:.0f} ms", at_most=bound)


def compare_threads(launcher: Command) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        print("  skipped two threads: there is one CPU")
        return
    busy: list[Command] = [[str(BUILD / "bench" / "bench_busy_threads"), threads] for threads in "12"]
    # Many runs, since anything else that wants a CPU spoils one with two threads.
    one, two, counted_one, counted_two = side_by_side([*busy, *([*launcher, *each] for each in busy)], 15)
    native, counted = 2 * one.wall / two.wall, 2 * counted_one.wall / counted_two.wall
    report("gain from a second thread, times the native gain", counted / native,
           f"{counted:.2f} against {native:.2f}; wall time {counted_two.wall:.2f} s against {two.wall:.2f}",
           at_least=0.9)


def main() -> None:
    compare_start()
    compare_execs()
    compare_threads(COUNTED)
    with tempfile.TemporaryDirectory() as folder:
        compare_short_workloads(Path(folder))
        compare_workloads(Path(folder))
