"""Running a command under valgrind and under tally's stand-in, and reading what each leaves."""
import collections
import itertools
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from soft_support import ENVIRONMENT
from support import ROOT, TALLY, need_program, run

SOURCES = ROOT / "tests" / "exact" / "grind"
GEOMETRY = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


@dataclass
class Part:
    """Keys of `own` are (function, source, position...), and of the other two (caller, callee)."""
    header: dict = field(default_factory=dict)
    own: dict = field(default_factory=lambda: collections.defaultdict(collections.Counter))
    under: dict = field(default_factory=lambda: collections.defaultdict(collections.Counter))
    calls: dict = field(default_factory=collections.Counter)

    def costs(self, words):
        return collections.Counter(dict(zip(self.header["events"].split(), map(int, words))))

    @property
    def totals(self):
        return self.costs(self.header.get("totals", self.header["summary"]).split())

    def lines(self, *functions):
        return {key: +costs for key, costs in self.own.items() if key[0] in functions and +costs}

    def of(self, *functions):
        return sum(self.lines(*functions).values(), collections.Counter())


def read_parts(path):
    """Either format, as valgrind's manual describes it. Levels of recursion are merged."""
    parts, numbered, now, last, calls = [Part()], {}, {}, [0, 0], None
    for line in filter(None, path.read_text().splitlines()):
        part = parts[-1]
        if match := re.fullmatch(r"(\w+)=(\(\d+\))? ?(.*)", line):
            key, number, name = match.groups()
            kind = {"ob": "ob", "fn": "fn"}.get(key[-2:], "fl")
            if number:
                name = numbered.setdefault((kind, number), name)
                assert name, line
            if key == "calls":
                calls = int(name.split()[0])
            now[key if key[0] == "c" else kind] = re.sub(r"'\d+$", "", name)
        elif match := re.fullmatch(r"(?:desc: )?([A-Za-z][^:]*): *(.*)", line):
            if "totals" in part.header:
                parts.append(Part())
            parts[-1].header[match[1]] = match[2].strip()
        elif line[0] != "#":
            count = len(part.header.get("positions", "line").split())
            words = line.split()
            place = [before if word == "*" else before * (word[0] in "+-") + int(word, 0)
                     for word, before in zip(words[:count], last)]
            if calls is None:
                part.own[now["fn"], Path(now["fl"]).name, *place].update(part.costs(words[count:]))
                last = place
            else:
                part.under[now["fn"], now["cfn"]].update(part.costs(words[count:]))
                part.calls[now["fn"], now["cfn"]] += calls
            calls = None
    return parts if parts[0].header else []


def in_order_of_start(pids):
    """Ids wrap around, so the first is the one after the widest gap."""
    limit, ordered = int(Path("/proc/sys/kernel/pid_max").read_text()), sorted(pids)
    first = max(range(len(ordered)), key=lambda at: (ordered[at] - ordered[at - 1]) % limit, default=0)
    return ordered[first:] + ordered[:first]


@dataclass
class Ground:
    folder: Path
    result: subprocess.CompletedProcess

    @property
    def files(self):
        """By name, in which the ids of processes are replaced by A, B... in the order of their start."""
        paths = list(self.folder.iterdir())
        pids = {int(pid) for path in paths for pid in re.findall(r"(?:out|log)\.#?(\d+)", path.name)}
        letters = {str(pid): letter for pid, letter in zip(in_order_of_start(pids), "ABCDEFGH")}
        return {re.sub(r"((?:out|log)\.#?)(\d+)", lambda found: found[1] + letters[found[2]], path.name): path
                for path in paths}

    @property
    def parts(self):
        return {name: read_parts(path) for name, path in sorted(self.files.items()) if "log" not in name}

    @property
    def only(self):
        (part,) = itertools.chain(*self.parts.values())
        return part


class Bench:
    def __init__(self, folder):
        self.folder, self.runs = folder, itertools.count()
        self.link = folder / "bin" / "valgrind"
        self.link.parent.mkdir()
        self.link.symlink_to(TALLY)

    def grind(self, valgrind, *words, status=0, env=None, folder=None, **options):
        folder = folder or self.folder / str(next(self.runs))
        folder.mkdir(exist_ok=True)
        result = subprocess.run([str(word) for word in (valgrind, *words)], cwd=folder, text=True,
                                timeout=120, env=ENVIRONMENT | (env or {}), capture_output=True, **options)
        assert result.returncode == status, result.stderr
        return Ground(folder, result)

    def ours(self, *words, **options):
        return self.grind(self.link, *words, **options)

    def both(self, *words, **options):
        return self.ours(*words, **options), self.grind(need_program("valgrind"), *words, **options)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def compiled(factory, compiler, source):
    need_program("valgrind")  # for its headers
    program = factory.mktemp("grind") / Path(source).stem
    run(need_program(compiler), "-O1", "-g", "-pthread", "-Wl,-z,now", "-o", program, SOURCES / source)
    return program


@pytest.fixture(scope="session")
def steered(tmp_path_factory):
    return compiled(tmp_path_factory, "gcc", "steered.c")


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return compiled(tmp_path_factory, "g++", "shapes.cc")
