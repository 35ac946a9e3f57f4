"""the software PMU's always-on branch ring against native runs"""
import tempfile
from pathlib import Path
from statistics import geometric_mean

from harness import TALLY, report, side_by_side
from soft_workloads import workloads

WITH_RING = [TALLY, "branches", "--soft", "--on-crash", "--"]


def main() -> None:
    slowdowns = []
    with tempfile.TemporaryDirectory() as folder:
        for name, command in workloads(Path(folder)):
            native, watched = side_by_side([command, [*WITH_RING, *command]], runs=3)
            slowdowns.append(watched.cpu / native.cpu)
            report(f"{name}: CPU time, times native", slowdowns[-1], f"native {native.cpu:.2f} s")
    report("CPU time, times native (geometric mean)", geometric_mean(slowdowns), at_most=4)
