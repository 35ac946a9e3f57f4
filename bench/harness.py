"""Measuring commands side by side, and printing each figure against its target."""
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TALLY_BUILD", ROOT / "build")).resolve()
TALLY = str(BUILD / "tally")

Command = Sequence[str]


class Skip(Exception):
    """A benchmark cannot run here; the argument says why."""


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, user and system, children included


def need_program(name: str) -> str:
    path = shutil.which(name, path="/usr/bin:/bin:" + os.environ["PATH"])
    if not path:
        raise Skip(f"{name} is not installed")
    return path


def measure(command: Command) -> Cost:
    """One run, with the output thrown away."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    wall = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def side_by_side(commands: Sequence[Command], runs: int) -> list[Cost]:
    """The median cost of each command. Runs are interleaved, so that noise hits all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [Cost(statistics.median(cost.wall for cost in costs),
                 statistics.median(cost.cpu for cost in costs)) for costs in zip(*rounds)]


def peak_memory(command: Command) -> float:
    """Peak resident MiB, through GNU time: a child of Python would start at Python's own peak."""
    result = subprocess.run([need_program("time"), "-f", "\n%M", *command], check=True, text=True,
                            errors="replace", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(result.stderr.split()[-1]) / 1024


def report(what: str, value: float, detail: str = "", *, at_most: float | None = None,
           at_least: float | None = None) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"{'met' if value <= at_most else 'MISSED'}: at most {at_most:g}"
    if at_least is not None:
        verdict = f"{'met' if value >= at_least else 'MISSED'}: at least {at_least:g}"
    print(f"  {what:<54}{value:9.2f}  {verdict:<22}{detail}".rstrip(), flush=True)
