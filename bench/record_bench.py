"""tally record against perf, and sampling on the software PMU against counting"""
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

from harness import TALLY, need_program, report, side_by_side
from soft_workloads import workloads

BUSY = "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(35)"


def compare_with_perf(folder: Path) -> None:
    command = [need_program("python3"), "-c", BUSY]
    flags = ["record", "-q", "-g", "-e", "cpu-clock", "-F", "20000", "-o"]
    ours, theirs = str(folder / "ours.data"), str(folder / "theirs.data")
    # -N keeps perf from copying every program into a cache, which only its first run would pay for.
    peer = [need_program("perf"), *flags, theirs, "-N", *command]
    native, by_tally, by_perf = side_by_side([command, [TALLY, *flags, ours, *command], peer], runs=7)
    found, peers = (json.loads(subprocess.check_output([TALLY, "info", "--json", "-i", path],
                                                       stderr=subprocess.DEVNULL)) for path in [ours, theirs])
    report("20 kHz: CPU time, times perf's", by_tally.cpu / by_perf.cpu,
           f"{by_tally.cpu:.2f} s against {by_perf.cpu:.2f}; the program alone {native.cpu:.2f}", at_most=1)
    report("20 kHz: samples lost", found["lost"], f"of {found['samples']}; perf {peers['lost']}", at_most=0)


def compare_on_soft_pmu(folder: Path) -> None:
    record = [TALLY, "record", "--soft", "-q", "-o", str(folder / "soft.data")]
    count = [TALLY, "stat", "--soft", "-e", "instructions:u,branches:u", "--"]
    prefixes: list[list[str]] = [[], count, [*record, "--"], [*record, "-b", "--"]]
    sampling, branching = [], []
    for name, command in workloads(folder):
        native, counted, sampled, with_branches = side_by_side([[*prefix, *command] for prefix in prefixes],
                                                               runs=3)
        sampling.append(sampled.cpu / counted.cpu)
        branching.append(with_branches.cpu / native.cpu)
        report(f"{name}: record --soft, times counting", sampling[-1], f"counting {counted.cpu:.2f} s")
        report(f"{name}: record --soft -b, times native", branching[-1], f"native {native.cpu:.2f} s")
    report("record --soft, times counting (geometric mean)", geometric_mean(sampling), at_most=1.3)
    report("record --soft -b, times native (geometric mean)", geometric_mean(branching), at_most=2.6)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare_with_perf(Path(folder))
        compare_on_soft_pmu(Path(folder))
