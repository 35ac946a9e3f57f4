"""Functions and source files that share a name stay apart in every output."""
import json
import re

import pytest

import perfdata as pd
from perfdata import Recording, report
from support import need_program, run, tally
from symbolizing import file_offsets, functions

BASE = 0x400000
SOURCES = {
    "include/shared.h": "static __attribute__((noinline)) int shared(int x) { return x - 1; }\n",
    "a/util.c": '#include "../include/shared.h"\n'
                "static int helper(int x) { return x + 1; }\nint a(int x) { return helper(shared(x)); }\n",
    "b/util.c": '#include "../include/shared.h"\n'
                "static int helper(int x) { return x * 3; }\nint b(int x) { return helper(shared(x)); }\n",
    "main.cc": "int scale(int x) { return x; }\nint scale(double x) { return (int)x; }\nint main() {}\n",
}


def write(folder, sources):
    for name, text in sources.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(name="namesakes", scope="module")
def samples_in_namesakes(tmp_path_factory):
    """main calls each; the nth function below gets 2**n samples."""
    folder = tmp_path_factory.mktemp("namesakes")
    write(folder, SOURCES)
    for part in "ab":
        run(need_program("gcc"), "-g", "-c", "util.c", cwd=folder / part)
    run(need_program("g++"), "-g", "a/util.o", "b/util.o", "main.cc", "-o", "prog", cwd=folder)
    listed = functions(folder / "prog", "-n")

    def addresses(pattern):
        return [BASE + offset for offset in file_offsets(
            folder / "prog", [address for address, _, name in listed if re.fullmatch(pattern, name)])]

    recording = Recording(fields=pd.USUAL | pd.CALLCHAIN)
    recording.comm(1, "prog")
    recording.mmap(1, BASE, 1 << 20, str(folder / "prog"))
    for number, address in enumerate(addresses("helper") + addresses("_Z5scale.") + addresses("shared")):
        for _ in range(2**number):
            recording.sample(address, chain=[pd.IN_USER, address, *addresses("main")])
    return recording.save(folder)


APART = {"helper [{}/a/util.c]": 1, "helper [{}/b/util.c]": 2, "scale(int)": 4, "scale(double)": 8}


def expected(path):
    return {name.format(path.parent): samples for name, samples in APART.items()}.items()


def test_source_lines(namesakes):
    rows = report(namesakes, "--no-children", "--sort", "srcline")[0]["rows"]
    assert [(row["srcline"], row["samples"]) for row in rows] == [
        ("shared.h:1", 48), ("main.cc:2", 8), ("main.cc:1", 4), ("b/util.c:2", 2), ("a/util.c:2", 1)]


def test_folded(namesakes):
    lines = [line.rsplit(" ", 1) for line in tally("report", "-i", namesakes, "--folded").stdout.splitlines()]
    assert expected(namesakes) <= {stack.removeprefix("prog;main;"): int(count)
                                   for stack, count in lines}.items()
    assert len(lines) == 6


def test_folded_names_stay_bare_where_their_callers_tell_them_apart(tmp_path):
    recording = Recording(fields=pd.USUAL | pd.CALLCHAIN)
    recording.stack("first", "step")
    del recording.functions["step"]
    recording.functions["spacer"] = 0
    recording.stack("second", "step")
    assert sorted(tally("report", "-i", recording.save(tmp_path), "--folded").stdout.splitlines()) == [
        ":1;first;step 1", ":1;second;step 1"]


def test_pprof(namesakes, tmp_path):
    tally("report", "-i", namesakes, "--pprof", tmp_path / "profile")
    text = run(need_program("go"), "tool", "pprof", "-top", "-nodefraction=0", tmp_path / "profile",
               env={"HOME": str(tmp_path)}).stdout
    rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +\d+ +\S+% +(.+)$", text)
    assert expected(namesakes) <= {name: int(own) for own, name in rows}.items()


def test_page(namesakes):
    page = tally("report", "-i", namesakes, "--html", "-").stdout
    data = json.loads(re.search(r'id="profile">(.*?)</script>', page, re.S)[1])
    (event,) = data["events"]
    boxes = {data["frames"][frame][0]: samples
             for frame, samples in zip(event["nodes"][1::4], event["nodes"][2::4])}
    assert expected(namesakes) <= boxes.items()
    assert expected(namesakes) <= {row["name"]: row["samples"] for row in event["functions"]}.items()


def test_inlined_namesakes(tmp_path):
    loop = ("static inline __attribute__((always_inline)) void helper(void) {{ "
            "for (volatile long i = 0; i < 30000000; i++); }}\nvoid {}(void) {{ helper(); }}\n")
    write(tmp_path, {"a/util.c": loop.format("a"), "b/util.c": loop.format("b"),
                     "main.c": "void a(void), b(void);\nint main(void) { a(); b(); }\n"})
    run(need_program("gcc"), "-g", "-O1", "a/util.c", "b/util.c", "main.c", "-o", "prog", cwd=tmp_path)
    path = pd.perf_record(tmp_path / "perf.data", "-e", "cpu-clock:u", "-F", "999", "--call-graph",
                          "dwarf,1024", tmp_path / "prog")
    rows = report(path, "--sort", "sym")[0]["rows"]
    total = {row["sym"]: row["children_samples"] for row in rows}
    helpers = [row["children_samples"] for row in rows if row["sym"] == "helper (inlined)"]
    assert sorted(helpers) == pytest.approx(sorted([total["a"], total["b"]]), abs=1)
