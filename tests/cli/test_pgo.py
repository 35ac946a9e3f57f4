"""The recipes of docs/pgo.md, on a program whose branch ratios are known."""
import re

import pytest

from soft_support import needs_translator
from support import ROOT, run, tally
from symbolizing import tool

pytestmark = needs_translator

SOURCE = ROOT / "tests/branches/skewed.c"
FLAGS = ["-O2", "-gline-tables-only", "-fdebug-info-for-profiling"]
SHARES = pytest.approx({"common": 0.70, "occasional": 0.25, "rare": 0.05}, abs=0.02)


def shares(counts):
    counts = {name: count for name, count in counts.items() if name not in ("main", "dispatch") and count}
    return {name: count / sum(counts.values()) for name, count in counts.items()}


@pytest.fixture(scope="module", params=["-pie", "-no-pie"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pgo")
    tool("clang", *FLAGS, request.param, "-Wl,--emit-relocs", SOURCE, "-o", "prog", cwd=folder)
    tally("record", "--soft", "-b", "-e", "branches:u", "-c", 10007, "--", "./prog", cwd=folder)
    return folder


def check_sample_profile(folder):
    heads = re.findall(r"^(\w+):\d+:(\d+)$", (folder / "prog.prof").read_text(), re.M)
    assert shares({name: int(count) for name, count in heads}) == SHARES


def test_clang_gets_the_known_ratios(folder):
    script = tally("script", "-F", "ip,brstack", "--show-mmap-events", cwd=folder).stdout
    (folder / "prog.script").write_text(script)
    tool("llvm-profgen-14", "--binary=prog", "--perfscript=prog.script", "--format=text",
         "--output=prog.prof", cwd=folder)
    check_sample_profile(folder)

    optimise = ["clang", *FLAGS, "-fprofile-sample-use=prog.prof", SOURCE, "-o"]
    code = tool(*optimise, "-", "-S", "-emit-llvm", cwd=folder)
    body = re.search(r"^define [^\n]*@dispatch\(.*?^}", code, re.M | re.S)[0]
    weights = [map(int, re.search(rf"^{node} = .*branch_weights., i32 (\d+), i32 (\d+)",
                                  code, re.M).groups())
               for node in re.findall(r"br i1 .*!prof (!\d+)", body)]
    assert [max(a, b) / (a + b) for a, b in weights] == pytest.approx([70 / 100, 25 / 30], abs=0.03)
    tool(*optimise, "tuned", cwd=folder)
    assert run(folder / "tuned").stdout == run(folder / "prog").stdout


def test_bolt_gets_the_known_ratios(folder):
    tool("perf", "--version")  # perf2bolt reads the recording through it
    tool("perf2bolt-16", "--aggregate-only", "-p", "perf.data", "-o", "prog.fdata", "prog", cwd=folder)
    profile = (folder / "prog.fdata").read_text()
    calls = re.findall(r"^1 dispatch\S* \w+ 1 ([a-z]+)\S* 0 \d+ (\d+)$", profile, re.M)
    assert shares({name: int(count) for name, count in calls}) == SHARES
    tool("llvm-bolt-16", "prog", "-o", "bolted", "-data=prog.fdata", "-reorder-blocks=ext-tsp", cwd=folder)
    assert run(folder / "bolted").stdout == run(folder / "prog").stdout
