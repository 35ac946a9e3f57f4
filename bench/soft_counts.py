"""Counting a command's events on the software PMU."""
import json
from collections.abc import Sequence
from pathlib import Path

from harness import TALLY, Command

Counts = dict[str, float]


def counting(events: Sequence[str], output: Path) -> Command:
    """What to put before a command."""
    return [TALLY, "stat", "--soft", "-j", "-o", str(output), "-e", ",".join(events), "--"]


def read_counts(output: Path) -> Counts:
    """An event that was not counted is left out."""
    rows = [json.loads(line) for line in output.read_text().splitlines() if line.startswith("{")]
    return {row["event"]: float(row["counter-value"]) for row in rows
            if not row["counter-value"].startswith("<")}
