"""The hardware path of tally branches, with real hooks and a made-up record: see fake_lbr.c."""
import json
import subprocess

import pytest

from soft_support import needs_translator, stepped
from support import BUILD, PROGRAMS, TALLY, machine, need_root, run, tally
from symbolizing import functions

STORY = PROGRAMS / "story_static"
KERNEL = 0xffffffff81001000


@pytest.fixture(scope="module")
def at():
    need_root()
    refusal = run(BUILD / "tests/deliver", "entry", "child", status=None).stderr
    if refusal:
        pytest.skip(refusal.splitlines()[0])
    return {name: address for address, _, name in functions(STORY)}


def branches(record, *arguments, status=3):
    entries = " ".join(f"{source:x} {target:x}" for source, target in record)
    result = run(BUILD / "tally-fake-lbr", "branches", "--json", *arguments, status=status,
                 env={"FAKE_LBR": entries} if record else {})
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def ends(snapshot):
    return [(branch["from_sym"], branch["to_sym"]) for branch in snapshot["branches"]]


@pytest.mark.parametrize("count, taken", [(2, 2), (0, 3)])
def test_at_entry_the_call_is_newest(at, count, taken):
    record = [(at["parse_header"], KERNEL), (at["main"] + 9, at["parse_header"]), (at["leaf"], at["main"])]
    snapshots, _ = branches(record, "--at", "parse_header", "--count", count, STORY)
    assert [(each["source"], each["comm"], each["wasted"], ends(each)) for each in snapshots] == [
        ("kernel", STORY.name, 1, [("main+0x9", "parse_header+0x0"), ("leaf+0x0", "main+0x0")])] * taken


def test_at_return_the_diverted_branch_gets_its_real_target(at):
    record = [(KERNEL, KERNEL + 64), (at["wander"] + 40, 0x7fffffffe000), (at["leaf"] + 4, at["wander"])]
    [snapshot], _ = branches(record, "--at", "wander%return", "-n", 1, STORY)
    [(source, target)] = ends(snapshot)
    assert (snapshot["wasted"], source, target.split("+")[0]) == (1, "wander+0x28", "main")


@needs_translator
def test_kinds_are_read_from_the_program(at, tmp_path):
    stepped(STORY, flags=["-b", tmp_path / "trace"])
    kinds = {int(source, 16): kind for _, source, _, kind in map(str.split, (tmp_path / "trace").open())}
    sources = [source for source in kinds if source < 1 << 32]  # not the vDSO, which moves
    assert len(set(kinds.values())) == 6
    for first in range(0, len(sources), 32):
        record = [(source, 1) for source in sources[first:first + 32]]
        [snapshot], _ = branches(record, "--on-crash", STORY, "abort", status=134)
        assert [branch["type"] for branch in snapshot["branches"]] == [kinds[source] for source, _ in record]


def test_a_crash(at):
    [snapshot], _ = branches([(8, KERNEL), (at["call_pointer"] + 4, 8)], "--on-crash", STORY, "pointer", "8",
                             status=139)
    assert (snapshot["trigger"], ends(snapshot)) == ("SIGSEGV", [("call_pointer+0x4", "[unknown]")])


def test_a_function_of_a_library_that_the_program_starts_with(at):
    command = PROGRAMS / "story_pie", "strverscmp"
    [snapshot], _ = branches([(1, 2)], "--at", "strverscmp%return", *command, status=0)
    assert snapshot["source"] == "kernel" and ends(snapshot)[0][1].startswith("main+")


def test_every_process_includes_one_that_was_already_running(at, tmp_path):
    copy = tmp_path / "waiting"  # so that no other test's process has the probe
    copy.write_bytes(STORY.read_bytes())
    copy.chmod(0o755)
    with subprocess.Popen([copy, "linger"], stdout=subprocess.PIPE) as story:
        try:
            story.stdout.readline()
            [snapshot], _ = branches([(at["main"], at["wander"])], "-a", "--at", f"{copy}:wander", status=0)
        finally:
            story.kill()
    assert (snapshot["pid"], snapshot["comm"]) == (story.pid, "waiting")
    assert ends(snapshot) == [("main+0x0", "wander+0x0")]


@needs_translator
@pytest.mark.parametrize("record, command, reason", [
    ([], [STORY], "cannot take a snapshot"),
    ([(1, 2)], ["env", STORY], "no function 'wander'"),
])
def test_the_software_pmu_takes_over_and_says_why(at, record, command, reason):
    [snapshot], notes = branches(record, "--at", "wander", *command)
    assert snapshot["source"] == "soft" and "using the software PMU" in notes and reason in notes


def test_a_record_that_the_kernel_cannot_read(at):
    assert "Zen 4" in branches([], "--source", "kernel", "--at", "wander", STORY, status=125)[1]


def test_a_machine_without_a_pmu():
    if not run(TALLY, "branches", "--source", "kernel", "--on-crash", "true", status=None).returncode:
        pytest.skip("this machine has a last branch record")
    message = tally("branches", "--machine", machine("vm"), "--source", "kernel", "--on-crash", "true",
                    status=125).stderr
    assert "no last branch record" in message and "--soft" in message


def test_an_unknown_kernel_function():
    result = tally("branches", "--at", "kernel:vfs_raed%return", "-a", status=2)
    assert "'vfs_read'" in result.stderr or "hides them" in result.stderr
