#!/usr/bin/python3
"""layers.py [ROOT]: check every #include under ROOT against the table in scripts/layers.txt."""
import graphlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TABLE = "scripts/layers.txt"
TOPS = ("include", "src", "cli")  # in the order that the compiler searches them
SUFFIXES = {".c", ".h", ".cc", ".S"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass(frozen=True)
class Use:
    """An include that leaves its folder."""
    where: str
    folder: str
    used: str


def read_table(text: str) -> dict[str, set[str]]:
    """What each folder may use."""
    allowed: dict[str, set[str]] = {}
    for line in text.splitlines():
        row, narrowed, only = line.partition("#")[0].partition(" only ")
        above = set(allowed)
        for folder in row.split():
            if folder in allowed:
                sys.exit(f"{TABLE}: {folder} is there twice")
            allowed[folder] = above & set(only.split()) if narrowed else above
    return allowed


def uses_of(root: Path, file: Path) -> Iterator[Use]:
    for number, line in enumerate((root / file).read_text(errors="replace").splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        starts = [file.parent] * ('"' in include[0]) + [Path(top) for top in TOPS]
        found = [start / include[1] for start in starts if (root / start / include[1]).is_file()]
        if found and (used := os.path.normpath(found[0].parent)) != str(file.parent):
            yield Use(f"{file}:{number}", str(file.parent), used)


def circles(uses: list[Use]) -> Iterator[list[str]]:
    """Some circles, such that there is none if it gives none."""
    graph: dict[str, set[str]] = {}
    for use in uses:
        graph.setdefault(use.used, set()).add(use.folder)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
            graph[circle[1]].remove(circle[0])
            yield circle


def faults(root: Path) -> Iterator[str]:
    allowed = read_table((root / TABLE).read_text())
    files = sorted(path.relative_to(root) for top in TOPS for path in (root / top).rglob("*")
                   if path.suffix in SUFFIXES)
    uses = [use for file in files for use in uses_of(root, file)]
    for folder in sorted({str(file.parent) for file in files} - allowed.keys()):
        yield f"{folder}: this folder is not in {TABLE}"
    for use in uses:
        if use.folder in allowed and use.used in allowed and use.used not in allowed[use.folder]:
            yield f"{use.where}: {use.folder} may not use {use.used}"
    for circle in circles(uses):
        yield "a circle of includes: " + " -> ".join(circle)


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]))
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
