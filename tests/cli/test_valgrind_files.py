"""Through the link named valgrind, the same command leaves what it leaves under the real one."""
import re
import signal

import pytest

from grinding import GEOMETRY, bench, shapes, steered
from soft_support import needs_translator
from support import need_program, run

pytestmark = needs_translator

CALLGRIND, CACHEGRIND = "--tool=callgrind", "--tool=cachegrind"
REGION = 0.002


def outline(ground):
    keys = ("cmd", "part", "thread", "Trigger", "positions", "events")
    return {name: [{key: part.header.get(key) for key in keys} for part in parts]
            for name, parts in ground.parts.items()}


def by_part(ground, figure):
    return {(name, number): figure(part)
            for name, parts in ground.parts.items() for number, part in enumerate(parts)}


def work_of(ground):
    return by_part(ground, lambda part: part.of("work")["Ir"])


def assert_same_files(ours, theirs):
    assert sorted(ours.files) == sorted(theirs.files)
    assert outline(ours) == outline(theirs)
    assert ours.result.stdout == theirs.result.stdout
    assert by_part(ours, lambda part: +part.totals) == by_part(ours, lambda part: sum(
        part.own.values(), part.costs([])))


def assert_same_work(ours, theirs):
    """The program's own instructions, in each part. Those of libc vary with what valgrind shows it."""
    assert_same_files(ours, theirs)
    assert work_of(ours) == work_of(theirs)


def log_shape(text):
    """The log without the tools' own greetings, and without its numbers."""
    lines = [re.sub(r" +", " ", re.sub(r" *\b\d[\d,.]*", "N", line)) for line in text.splitlines()]
    return [line for line in lines[next(at for at, line in enumerate(lines) if "Command:" in line):]
            if line.startswith("==N==") and not re.search("callgrind_control|as position|Collected", line)]


@pytest.mark.parametrize("flags", [
    [CACHEGRIND], [CACHEGRIND, "--cache-sim=no", "--branch-sim=no"],
    [CACHEGRIND, "--branch-sim=yes", *GEOMETRY],
    [CALLGRIND], [CALLGRIND, "--branch-sim=yes", *GEOMETRY], [CALLGRIND, *GEOMETRY, "--cache-sim=no"],
    [CALLGRIND, "--dump-instr=yes"], [CALLGRIND, "--dump-instr=yes", "--dump-line=no", "--compress-pos=no"],
    [CALLGRIND, "--compress-strings=no", "--skip-plt=no"], [CALLGRIND, "--dump-line=no"],
], ids=" ".join)
def test_events_lines_and_summary(bench, steered, flags):
    ours, theirs = bench.both(*flags, steered, "plain", "two words", "<a>")
    assert_same_files(ours, theirs)
    assert log_shape(ours.result.stderr) == log_shape(theirs.result.stderr)
    assert "tally" in ours.result.stderr.splitlines()[0]
    assert ("modelled" in ours.result.stderr) == (ours.only.header["events"] != "Ir")
    assert f"I   refs:      {ours.only.totals['Ir']:,}\n" in ours.result.stderr

    def counted(ground):
        return {key: [costs[event] for event in ("Ir", "Dr", "Dw", "Bc", "Bi")]
                for key, costs in ground.only.lines("work", "descend", "touch").items()}

    assert counted(ours) == counted(theirs)
    misses = ("D1mr", "D1mw", "DLmr", "DLmw")
    assert [ours.only.of("touch")[event] for event in misses] == pytest.approx(
        [theirs.only.of("touch")[event] for event in misses], abs=4)
    if GEOMETRY[0] in flags and "D1mr" in ours.only.totals:
        assert all(ours.only.header[f"{level} cache"] == theirs.only.header[f"{level} cache"]
                   for level in ("I1", "D1", "LL"))


@pytest.mark.parametrize("tool", [CACHEGRIND, CALLGRIND])
def test_the_summarys_figures_are_the_files(bench, steered, tool):
    for ground in bench.both(tool, "--cache-sim=yes", "--branch-sim=yes", steered, "plain"):
        n = ground.only.totals
        said = {label: [float(word.replace(",", "")) for word in re.findall(r"\d[\d,.]*", rest)]
                for label, rest in re.findall(r"== (.*?): (.*)", ground.result.stderr) if label != "Command"}
        last = n["ILmr"] + n["DLmr"]
        for label, first, second in (("D   refs", n["Dr"], n["Dw"]), ("D1  misses", n["D1mr"], n["D1mw"]),
                                     ("LLd misses", n["DLmr"], n["DLmw"]), ("LL misses", last, n["DLmw"]),
                                     ("LL refs", n["I1mr"] + n["D1mr"], n["D1mw"]),
                                     ("Branches", n["Bc"], n["Bi"]), ("Mispredicts", n["Bcm"], n["Bim"])):
            assert said[label] == pytest.approx([first + second, first, second], rel=0.02), label
        assert said["LL miss rate"][1] == pytest.approx(100 * last / (n["Ir"] + n["Dr"]), abs=0.1)


@pytest.mark.parametrize("flags", [[], ["--cache-sim=yes"]], ids=["light", "caches"])
def test_code_without_lines_beside_code_with_them(bench, tmp_path, flags):
    """Its costs are kept by function, unless they are wanted by instruction."""
    loop = "{ for (volatile int i = 0; i < 999; i++)\n; return 0; }"
    (tmp_path / "bare.c").write_text(f"int bare(void) {loop}")
    (tmp_path / "main.c").write_text(f"int bare(void); int main(void) {{ bare();\n{loop} }}")
    run(need_program("gcc"), "-O1", "-c", "-o", tmp_path / "bare.o", tmp_path / "bare.c")
    run("gcc", "-O1", "-g", "-o", tmp_path / "mixed", tmp_path / "main.c", tmp_path / "bare.o")
    for detail, least_rows in ([], 1), (["--dump-instr=yes"], 5):
        both = bench.both(CALLGRIND, *flags, *detail, tmp_path / "mixed")
        ours, theirs = ({place: costs["Ir"] for place, costs in ground.only.lines("bare", "main").items()}
                        for ground in both)
        assert ours == theirs
        assert len(both[0].only.lines("bare")) >= least_rows and len(both[0].only.lines("main")) > 1


def test_calls_and_names_in_cxx(bench, shapes):
    ours, theirs = (ground.only for ground in bench.both(CALLGRIND, shapes))
    names = {key[0] for key in theirs.own if "shapes::" in key[0]}
    assert len(names) == 4
    for aliased in (("operator new(unsigned long)", "malloc"), ("operator delete(void*)", "free")):
        assert ours.calls[aliased] == theirs.calls[aliased] > 0
    assert ours.lines(*names) == theirs.lines(*names)
    assert ({arc: count for arc, count in ours.calls.items() if arc[1] in names}
            == {arc: count for arc, count in theirs.calls.items() if arc[1] in names})
    assert all(ours.under["main", name] == theirs.under["main", name] for name in names if "Series" in name)


@pytest.mark.parametrize("flags", [
    ["--toggle-collect=descend"],
    ["--toggle-collect=?es*d", "--toggle-collect=desc*", "--toggle-collect=touch"],
    ["--toggle-collect=descend", "--toggle-collect=interrupted"],
    ["--toggle-collect=plain", "--toggle-collect=descend"],
    ["--collect-atstart=yes", "--toggle-collect=work"],
], ids=" ".join)
def test_a_toggled_region(bench, steered, flags):
    ours, theirs = bench.both(CALLGRIND, *flags, steered, "plain")
    assert_same_work(ours, theirs)
    assert ours.only.totals["Ir"] == pytest.approx(theirs.only.totals["Ir"], rel=REGION)


@pytest.mark.parametrize("flags", [
    ["--toggle-collect=shapes::Series::operator[](int) const"], ["--toggle-collect=double shapes::twice<*"],
    ["--toggle-collect=shapes::total(*)"], ["--demangle=no", "--toggle-collect=_ZN6shapes5twice*"],
    ["--toggle-collect=shapes::total"],
], ids=" ".join)
def test_patterns_match_whole_cxx_names(bench, shapes, flags):
    ours, theirs = bench.both(CALLGRIND, *flags, shapes)
    assert ours.only.totals["Ir"] == pytest.approx(theirs.only.totals["Ir"], rel=REGION)
    assert ("no function matched" in ours.result.stderr) == (not theirs.only.totals["Ir"])


@pytest.mark.parametrize("scene, flags", [
    ("requests", []), ("requests", ["--collect-atstart=no"]), ("requests", ["--combine-dumps=yes"]),
    ("requests", ["--toggle-collect=work", "--collect-atstart=yes"]),
    ("benchmarks", ["--instr-atstart=no", "--combine-dumps=yes", "--cache-sim=yes"]),
    ("plain", ["--instr-atstart=no"]), ("plain", ["--dump-before=descend", "--dump-after=touch"]),
    ("plain", ["--dump-after=descend", "--zero-before=touch"]),
], ids=str)
def test_requests_and_dumps(bench, steered, scene, flags):
    ours, theirs = bench.both(CALLGRIND, *flags, steered, scene)
    assert_same_work(ours, theirs)
    collected = re.search(r"Collected : (\d+)", ours.result.stderr)[1]
    assert int(collected) == sum(by_part(ours, lambda part: part.totals["Ir"]).values())
    if scene == "benchmarks":
        assert by_part(ours, lambda part: part.totals["Ir"]) == pytest.approx(
            by_part(theirs, lambda part: part.totals["Ir"]), rel=REGION)


def test_periodic_dumps_add_up(bench, steered):
    ours, theirs = bench.both(CALLGRIND, "--dump-every-bb=50000", steered, "plain")
    assert len(ours.files) == pytest.approx(len(theirs.files), abs=2) and len(ours.files) > 2
    assert outline(ours)["callgrind.out.A.1"] == outline(theirs)["callgrind.out.A.1"]
    assert sum(work_of(ours).values()) == sum(work_of(theirs).values())


def test_cachegrinds_requests(bench, steered):
    """valgrind 3.19 lacks them: the region has 50,000 of the 60,000 turns."""
    ours = bench.ours(CACHEGRIND, "--instr-at-start=no", steered, "cachegrind_region")
    _, theirs = bench.both(CACHEGRIND, steered, "cachegrind_region")
    assert ours.only.totals["Ir"] == pytest.approx(theirs.only.of("work")["Ir"] * 5 / 6, rel=REGION)


def test_a_label_stays_on_its_line(bench, steered):
    (part,) = bench.ours(CALLGRIND, steered, "odd_label").parts["callgrind.out.A.1"]
    assert part.header["Trigger"] == "Client Request: x\\x0atotals: 1"


@pytest.mark.parametrize("flags", [[], ["--combine-dumps=yes"], ["--toggle-collect=work"],
                                   ["--toggle-collect=main"]], ids=str)
def test_separate_threads(bench, steered, flags):
    assert_same_work(*bench.both(CALLGRIND, "--separate-threads=yes", *flags, steered, "threads"))


@pytest.mark.parametrize("tool", [CACHEGRIND, CALLGRIND])
def test_threads_together(bench, steered, tool):
    ours, theirs = bench.both(tool, steered, "threads")
    assert_same_files(ours, theirs)
    assert sum(work_of(ours).values()) == sum(work_of(theirs).values())


@pytest.mark.parametrize("tool", [CACHEGRIND, CALLGRIND])
@pytest.mark.parametrize("traces", ["no", "yes"])
@pytest.mark.parametrize("scene, status", [("children", 3), ("replaced", 0)])
def test_forks_and_execs(bench, steered, tool, traces, scene, status):
    ours, theirs = bench.both(tool, f"--trace-children={traces}", "--log-file=log.%p", "--error-exitcode=9",
                              steered, scene, status=status)
    assert_same_work(ours, theirs)
    assert not ours.result.stderr
    for name in (name for name in ours.files if "log" in name):
        said = re.sub(r".*before this exec.*\n", "", ours.files[name].read_text())
        assert log_shape(said) == log_shape(theirs.files[name].read_text())


def test_a_fork_has_none_of_another_threads_costs(bench, steered):
    parent, *children = (part for (part,) in bench.ours(CALLGRIND, "--cache-sim=yes", steered,
                                                        "busy_forks").parts.values())
    assert parent.of("thrash")["D1mr"] and len(children) == 6
    assert all(child.of("touch")["D1mr"] and not child.of("thrash") for child in children)


def test_a_fork_keeps_the_command_of_a_parent_that_has_ended(bench, steered):
    ground = bench.ours(CALLGRIND, "--trace-children=yes", "sh", "-c", f"exec {steered} orphans")
    assert [part.header["cmd"] for (part,) in ground.parts.values()] == [f"{steered} orphans"] * 7


@pytest.mark.parametrize("tool", [CACHEGRIND, CALLGRIND])
@pytest.mark.parametrize("caches", ["no", "yes"])
def test_an_exit_cuts_no_other_thread_short(bench, steered, tool, caches):
    ground = bench.ours(tool, f"--cache-sim={caches}", steered, "busy_exit")
    assert ground.only.of("thrash")["Ir"] and "Warning" not in ground.result.stderr


def test_names_have_each_processs_id_and_variables(bench, steered):
    flags = [CALLGRIND, "-q", "--trace-children=yes", "--callgrind-out-file=%q{ROLE}%%.out.%p"]
    ours, theirs = bench.both(*flags, steered, "children", env={"ROLE": "parent"}, status=3)
    assert_same_files(ours, theirs)
    assert "child%.out.C" in ours.files and not ours.result.stderr
    for ground in bench.both(CALLGRIND, steered, "pid"):
        pid = ground.result.stdout.strip()
        assert ground.only.header["pid"] == pid and ground.result.stderr.startswith(f"=={pid}== ")
        assert (ground.folder / f"callgrind.out.{pid}").exists()


def test_a_name_that_processes_share_is_warned_of(bench, steered):
    ground = bench.ours(CACHEGRIND, "--cachegrind-out-file=same", steered, "children", status=3)
    assert "put %p in its name" in ground.result.stderr


@pytest.mark.parametrize("tool", [CACHEGRIND, CALLGRIND])
def test_death_by_a_signal_is_passed_on(bench, steered, tool):
    ours, theirs = bench.both(tool, steered, "crash", status=-signal.SIGSEGV)
    assert work_of(ours) == work_of(theirs) != {}
    assert "Process terminating with default action of signal 11 (SIGSEGV)" in ours.result.stderr


def test_partial_costs_are_said_even_when_quiet(bench):
    ground = bench.ours(CALLGRIND, "-q", "--trace-children=yes", "--log-file=log", "sh", "-c",
                        "sleep 3 >/dev/null 2>&1 &")
    assert "partial" in ground.result.stderr and "partial" in (ground.folder / "log").read_text()
