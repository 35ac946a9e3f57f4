"""modelled cycles, instructions and iai's formula against the clock, on pairs of programs"""
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from cycles_pairs import HALVES, HELD_OUT, Pair, pairs
from harness import Command, measure, report
from soft_counts import Counts, counting, read_counts

RUNS = 5
CLEAR_GAP = 1.25  # a pair is scored if the clock tells its sides apart by this much
ALARM = 1.1  # the rise that a gate would notice

ACCESSES = ("instructions", "L1-dcache-loads", "L1-dcache-stores")
FIRST_LEVEL_MISSES = ("L1-dcache-load-misses", "L1-dcache-store-misses", "L1-icache-load-misses")
EVENTS = ("cycles", *ACCESSES, *FIRST_LEVEL_MISSES, "cache-references", "cache-misses")

Times = dict[str, tuple[float, float]]  # by the pair's name: CPU seconds, fast side and slow


def iai_cycles(counts: Counts) -> float:
    """Over tally's counts, in which a `rep` is one instruction; iai's own count each of its steps."""
    accesses = sum(counts[name] for name in ACCESSES)
    first_level_hits = accesses - sum(counts[name] for name in FIRST_LEVEL_MISSES)
    last_level_hits = counts["cache-references"] - counts["cache-misses"]
    return first_level_hits + 5 * last_level_hits + 35 * counts["cache-misses"]


MEASURES: dict[str, Callable[[Counts], float]] = {
    "cycles": lambda counts: counts["cycles"],
    "instructions": lambda counts: counts["instructions"],
    "iai": iai_cycles,
}


@dataclass(frozen=True)
class Row:
    """A pair's slow side over its fast side."""
    pair: Pair
    clock: float
    ratios: dict[str, float]  # by each measure whose events were counted


@dataclass(frozen=True)
class Score:
    pairs: int
    caught: int
    error: float  # the median factor between the measure's ratio and the clock's


def check_results(pair: Pair) -> None:
    fast, slow = subprocess.check_output(pair.fast), subprocess.check_output(pair.slow)
    if not fast or fast != slow:
        raise RuntimeError(f"{pair.name}: the sides must print one result, and print {fast!r} and {slow!r}")


def native_times(chosen: Sequence[Pair], runs: int = RUNS) -> Times:
    """The least of each side's runs. Each round runs every pair, so a noisy spell spoils one run of each."""
    for pair in chosen:
        check_results(pair)
    rounds = [[(measure(pair.fast).cpu, measure(pair.slow).cpu) for pair in chosen] for _ in range(runs)]
    return {pair.name: (min(fast for fast, _ in times), min(slow for _, slow in times))
            for pair, times in zip(chosen, zip(*rounds))}


def count(command: Command, events: Sequence[str] = EVENTS) -> Counts:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "counts")
        result = subprocess.run([*counting(events, output), *command], capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"counting {' '.join(command)} gave {result.returncode}: {result.stderr}")
        return read_counts(output)


def row_of(pair: Pair, times: Times, fast: Counts, slow: Counts) -> Row:
    ratios = {}
    for name, value in MEASURES.items():
        with suppress(KeyError):
            ratios[name] = value(slow) / value(fast)
    fast_time, slow_time = times[pair.name]
    return Row(pair, slow_time / fast_time, ratios)


def factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def is_scored(row: Row) -> bool:
    return factor(row.clock) >= CLEAR_GAP


def is_caught(row: Row, name: str) -> bool:
    """Does the measure rise towards whichever side the clock finds slower?"""
    return (row.ratios[name] if row.clock > 1 else 1 / row.ratios[name]) >= ALARM


def score(rows: Sequence[Row], name: str) -> Score | None:
    """None unless the measure is known for every pair that is scored."""
    scored = [row for row in rows if is_scored(row)]
    if not scored or any(name not in row.ratios for row in scored):
        return None
    return Score(len(scored), sum(is_caught(row, name) for row in scored),
                 median(factor(row.ratios[name] / row.clock) for row in scored))


def print_row(row: Row) -> None:
    cells = "".join(f"{row.ratios[name]:13.2f}{'!' if is_scored(row) and not is_caught(row, name) else ' '}"
                    if name in row.ratios else f"{'-':>13} " for name in MEASURES)
    print(f"  {row.pair.cause:<13}{row.pair.name:<24}{row.clock:8.2f}{cells}"
          f"{'' if is_scored(row) else '  too close to score'}".rstrip(), flush=True)


def print_scores(half: str, rows: Sequence[Row]) -> None:
    for name in MEASURES:
        result = score(rows, name)
        if not result:
            print(f"  {half}, {name}: not counted")
            continue
        judged = (half, name) == (HELD_OUT, "cycles")
        report(f"{half}, {name}: % of slowdowns caught", 100 * result.caught / result.pairs,
               f"{result.caught} of {result.pairs}", at_least=90 if judged else None)
        report(f"{half}, {name}: median error factor", result.error, at_most=1.5 if judged else None)


def judge(half: str, times: Times) -> list[Row]:
    """Counts a half's pairs, and prints their rows and its scores."""
    print(f"  {half + ': slow over fast':<37}{'clock':>8}" + " ".join(f"{name:>13}" for name in MEASURES))
    rows = []
    for pair in pairs(half):
        rows.append(row_of(pair, times, count(pair.fast), count(pair.slow)))
        print_row(rows[-1])
    print_scores(half, rows)
    return rows


def main() -> None:
    """TALLY_BENCH_HALF=fit runs that half alone, so that tuning need never see the other."""
    only = os.environ.get("TALLY_BENCH_HALF")
    print("  cycles and iai are modelled; ! marks a slowdown that a measure misses", flush=True)
    for half in [only] if only else HALVES:
        judge(half, native_times(pairs(half)))
