"""What each branch of a stack weighs, and which mapping each sample falls in."""
import itertools
import resource

import pytest

import perfdata as pd
from perfdata import Recording, report, script
from soft_support import needs_translator
from support import DATA, PROGRAMS, SANITIZED, TALLY, need_program, run, tally

WRONG_PATH = 1
CALL_STACK = 1 << 11


def shares(path):
    return {row["from_function"]: row for row in report(path, "-b", "-s", "symbol_from")[0]["branches"]}


def test_a_stack_shares_its_period(tmp_path):
    recording = Recording(fields=pd.USUAL | pd.BRANCH_STACK)
    quick, slow = ((recording.function(name),) * 2 for name in ("quick", "slow"))
    recording.sample(1, period=900, branches=[(*quick, False, 2, 1)] * 2 + [(0, 0, None, 0, 0)])
    recording.sample(1, period=100, branches=[(*quick, False, 12, 1)])
    for _ in range(10):
        recording.sample(1, period=100, branches=[(*slow, False, 50, 1)] * 3)
    path = recording.save(tmp_path)
    assert {name: (row["count"], round(row["percent"], 6), row["period"], round(row["mean_cycles"], 6))
            for name, row in shares(path).items()} == {"quick": (3, 50, 1000, 3), "slow": (30, 50, 1000, 50)}
    text = tally("report", "-b", "-i", path).stdout
    assert text.count(" 50.00% ") == 2 and "Event count (approx.): 2000\n" in text


def test_a_period_shorter_than_the_stack_is_not_rounded_away(tmp_path):
    recording = Recording(fields=pd.USUAL | pd.BRANCH_STACK)
    recording.sample(1, branches=[(recording.function(name), 1, None, 0, 1) for name in "abbb"])
    assert [(name, row["percent"]) for name, row in shares(recording.save(tmp_path)).items()] == [
        ("b", 75), ("a", 25)]


def test_a_branch_on_a_wrong_path_was_not_taken(tmp_path):
    recording = Recording(fields=pd.USUAL | pd.BRANCH_STACK)
    recording.sample(1, branches=[(recording.function("taken"), 1, False, 0, 1),
                                  (recording.function("guessed"), 1, False, 0, 1, WRONG_PATH)])
    path = recording.save(tmp_path)
    assert [(name, row["percent"]) for name, row in shares(path).items()] == [("taken", 100)]
    assert [entry.endswith("/SPEC_WRONG_PATH") for entry in script(path, "-F", "brstack").split()] == [
        False, True]


def test_call_stacks_do_not_pass_for_the_latest_branches(tmp_path):
    recording = Recording(fields=pd.USUAL | pd.CALLCHAIN | pd.BRANCH_STACK, branch_type=CALL_STACK)
    branches = [(recording.function(caller), recording.function(callee), False, 0, 4, *how)
                for caller, callee, *how in (("walk", "guessed", WRONG_PATH), ("main", "walk"))]
    recording.sample(recording.function("walk"), branches=branches)
    path = recording.save(tmp_path)
    assert "# Note: the branches of 'cycles' are the calls that" in tally("report", "-b", "-i", path).stdout
    assert "Note" not in tally("report", "-i", path).stdout
    assert script(path, "-F", "ip").split() == [f"{address:x}" for address in branches[1][1::-1]]


@needs_translator
def test_two_loops_of_one_length_get_half_each(tmp_path):
    path = tmp_path / "perf.data"
    tally("record", "-b", "--soft", "-o", path, PROGRAMS / "two_loops")
    rows = shares(path)
    assert abs(rows["quick"]["percent"] - 50) < 3 and abs(rows["slow"]["percent"] - 50) < 3
    assert "unequal periods" in tally("script", "-i", path, "-F", "ip,brstack").stderr
    assert tally("script", "-i", path, "-F", "period,ip,brstack").stderr == ""


@pytest.mark.parametrize("modules", itertools.permutations(
    [("[outer]", 0x0000, 0x9000), ("[inner]", 0x2000, 0x3000), ("[last]", 0x4000, 0x8000)]))
def test_a_module_ends_where_the_next_begins(tmp_path, modules):
    base, recording = 0xffffffffc0000000, Recording()
    for name, start, size in modules:
        recording.mmap(-1, base + start, size, name, misc=pd.KERNEL)
    for offset in (0x10, 0x1ff0, 0x2000, 0x3ff0, 0x4000, 0x8ff0):
        recording.sample(base + offset, misc=pd.KERNEL)
    assert script(recording.save(tmp_path), "-F", "ip,dso").split()[1::2] == [
        f"([{name}])" for name in ("outer", "outer", "inner", "inner", "last", "last")]


def test_children_share_their_parents_mappings(tmp_path):
    def address(page):
        return 0x10000000 + 0x2000 * page

    recording = Recording()
    for page in range(10_000):
        recording.mmap(1, address(page), 0x1000, "/nowhere/shared")
    for child in range(2, 1002):
        recording.fork(1, child)
        for page in (child, 3 * child, 9999 - child):
            recording.mmap(child, address(page), 0x1000, "/nowhere/own")
    for child in range(2, 1002):
        for pid, page in ((child, child), (child, child + 1), (1, child)):
            recording.sample(address(page), pid=pid)
    path = recording.save(tmp_path)
    assert [(row["dso"], row["samples"]) for row in report(path, "-s", "dso")[0]["rows"]] == [
        ("shared", 2000), ("own", 1000)]
    peak_kib = run(need_program("time"), "-f", "%M", TALLY, "report", "-i", path).stderr
    assert int(peak_kib) < (200 if SANITIZED else 40) << 10


@pytest.fixture(name="demanding", scope="module")
def recordings_that_need_a_large_stack(tmp_path_factory):
    """One for tally's own recursion, and one for libdw's tables."""
    folder = tmp_path_factory.mktemp("stack")
    deep = Recording(fields=pd.USUAL | pd.CALLCHAIN)
    for depth in range(3000, 4000, 100):
        deep.stack(*["f", "g"] * depth)
    unwound = pd.perf_record(folder / "dwarf.data", "-e", "cpu-clock:u", "-F", "200", "--call-graph", "dwarf",
                             PROGRAMS / "call_graph")
    return deep.save(folder), unwound, DATA / "recordings/0.1-branches.data"


@pytest.mark.parametrize("command", [
    "report", "report -g flat", "report -g folded", "report --json -s srcline", "report --folded",
    "report --html -", "report --pprof -", "script -F +srcline", "info", "info --json"])
def test_a_small_stack_limit_changes_nothing(demanding, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (64 << 10, 64 << 10))

    for path in demanding:
        piped = {"input": path.read_bytes(), "text": False}
        assert (tally(*command.split(), "-i", "-", preexec_fn=limit, **piped).stdout
                == tally(*command.split(), "-i", "-", **piped).stdout != b"")
