"""The hardware path of tally branches, with real hooks and a made-up record: see fake_lbr.c."""
import itertools
import json
import subprocess

import pytest

from probes import has, need
from soft_support import needs_translator, stepped
from support import BUILD, PROGRAMS, machine, need_root, run, tally
from symbolizing import functions

STORY = PROGRAMS / "story_static"
KERNEL = 0xffffffff81001000


@pytest.fixture(scope="module")
def at():
    need_root()
    need("bpf", "uprobes")
    return {name: address for address, _, name in functions(STORY)}


def spelled(record):
    return " ".join(f"{source:x} {target:x}{''.join(mark)}" for source, target, *mark in record)


def branches(record, *arguments, status=3, then=()):
    entries = ";".join(map(spelled, [record, *then]))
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
def test_a_true_path_is_kept_whole_and_its_kinds_are_read_from_the_program(at, tmp_path):
    stepped(STORY, flags=["-b", tmp_path / "trace"])
    path = [(int(source, 16), int(target, 16), kind)
            for _, source, target, kind in map(str.split, (tmp_path / "trace").open())][::-1]
    firsts = {kind: index for index, (_, _, kind) in enumerate(path)}
    assert len(firsts) == 6
    for first in {*firsts.values(), *range(0, len(path), len(path) // 8)}:
        # Not the vDSO, which moves.
        record = list(itertools.takewhile(lambda branch: max(branch[:2]) < 1 << 32, path[first:first + 32]))
        [snapshot], _ = branches([branch[:2] for branch in record] or [(0, 0)], "--on-crash", STORY, "abort",
                                 status=134)
        assert [branch["type"] for branch in snapshot["branches"]] == [kind for _, _, kind in record]


def call_of_parse_header(at):
    return [(at["main"] + 9, at["parse_header"]), (at["leaf"] + 4, at["main"])]


CALLED = [("main+0x9", "parse_header+0x0"), ("leaf+0x4", "main+0x0")]


def test_a_short_record_does_not_show_the_tail_of_the_one_before(at):
    earlier = [(at["wander"] + 9, at["parse_header"]), *[(at["wander"] + 8, at["wander"] + 2)] * 20]
    snapshots, _ = branches(earlier, "--at", "parse_header", "--count", 2, STORY,
                            then=[call_of_parse_header(at)])
    assert len(ends(snapshots[0])) == 21 and ends(snapshots[1]) == CALLED
    assert not any("may_be_stale" in snapshot for snapshot in snapshots)


@pytest.mark.parametrize("before, after", [
    ([(KERNEL, KERNEL, "?")] * 2, []),  # the oldest entry is left behind twice more
    ([], [(KERNEL, 0x1000, "?")]),  # an entry from address 0 is left behind
])
def test_what_the_driver_throws_out_leaves_no_trace(at, before, after):
    [snapshot], _ = branches(before + call_of_parse_header(at) + after, "--at", "parse_header", STORY)
    assert ends(snapshot) == CALLED


def test_a_wrong_path_was_not_taken(at):
    call, older = call_of_parse_header(at)
    wrong = at["main"] + 5, at["main"] + 7, "!"
    [snapshot], _ = branches([call, wrong, older], "--at", "parse_header", STORY)
    assert ends(snapshot) == CALLED


def test_a_system_call_does_not_end_the_path(at):
    call, older = call_of_parse_header(at)
    [snapshot], _ = branches([call, (KERNEL, at["main"] + 5), older], "--at", "parse_header", STORY)
    assert len(ends(snapshot)) == 3


def test_an_empty_record_does_not_pass_for_the_one_before(at):
    snapshots, _ = branches(call_of_parse_header(at), "--at", "parse_header", "--count", 2, STORY, then=[[]])
    assert [snapshot.get("may_be_stale") for snapshot in snapshots] == [None, True]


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
    if has("branch_record"):
        pytest.skip("this machine has a last branch record")
    message = tally("branches", "--machine", machine("vm"), "--source", "kernel", "--on-crash", "true",
                    status=125).stderr
    assert "no last branch record" in message and "--soft" in message


def test_an_unknown_kernel_function():
    result = tally("branches", "--at", "kernel:vfs_raed%return", "-a", status=2)
    assert ("'vfs_read'" if has("kallsyms") else "hides them") in result.stderr
