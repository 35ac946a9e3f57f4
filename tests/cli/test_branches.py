"""tally branches, on the software PMU."""
import json
import os
import re
import signal
import subprocess

import pytest

from soft_support import ENVIRONMENT, native, needs_translator, stepped
from support import PROGRAMS, ROOT, TALLY, tally
from symbolizing import functions, tool

STORY, STATIC_STORY = PROGRAMS / "story_pie", PROGRAMS / "story_static"


def snapshots(*arguments, command=(STORY,), status=3):
    outcome = native(TALLY, "branches", "--soft", "--json", *arguments, "--", *command)
    assert outcome.status == status, outcome.stderr
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def function(symbol):
    return symbol.rsplit("+", 1)[0]


def newest(snapshot):
    branch = snapshot["branches"][0]
    return branch["type"], function(branch["from_sym"]), function(branch["to_sym"])


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "plugin.so"
    tool("g++", "-shared", "-fPIC", "-o", path, ROOT / "tests/branches/plugin.cc")
    return STORY, "plugin", path


@needs_translator
class TestSnapshots:
    def test_no_entry_is_wasted(self):
        [snapshot] = snapshots("--at", "parse_header%return")
        assert (snapshot["trigger"], snapshot["wasted"]) == ("parse_header%return", 0)
        assert newest(snapshot) == ("RET", "parse_header", "main")
        assert [(branch["type"], function(branch["from_sym"]), function(branch["to_sym"]))
                for branch in snapshot["branches"][1:]] == [("COND", "parse_header", "parse_header")] * 31
        source = (ROOT / "tests/branches/story.c").read_text().splitlines()
        assert "the loop's body" in source[int(snapshot["branches"][1]["to_line"].split(":")[-1]) - 1]

    @pytest.mark.parametrize("name, depth", [
        ("wander", 4096), ("choose", 32), ("count_down", 7), ("leaf", 1),
    ])
    @pytest.mark.parametrize("suffix", ["", "%return"])
    def test_the_ring_is_what_single_stepping_sees(self, tmp_path, name, depth, suffix):
        stepped(STATIC_STORY, flags=["-b", tmp_path / "trace"])
        trace = [(int(source, 16), int(target, 16), kind)
                 for _, source, target, kind in map(str.split, (tmp_path / "trace").open())]
        sizes = {found: (address, size) for address, size, found in functions(STATIC_STORY)}
        start, size = sizes[name]
        # What the C library does before main() depends on where the stack is.
        trace = trace[[target for _, target, _ in trace].index(sizes["main"][0]):]
        moments = [i for i, (source, target, kind) in enumerate(trace)
                   if (kind == "RET" and 0 <= source - start < size if suffix else target == start)]
        taken = snapshots("--at", name + suffix, "-n", depth, "--count", 0, command=[STATIC_STORY])
        assert len(taken) == len(moments) > 0
        for snapshot, moment in zip(taken, moments):
            ring = [(int(entry["from"], 16), int(entry["to"], 16), entry["type"])
                    for entry in snapshot["branches"]]
            assert ring[:moment + 1] == trace[moment::-1][:depth] and len(ring) <= depth

    @pytest.mark.parametrize("flags, count", [([], 1), (["--count", 2], 2), (["--count", 0], 3)])
    def test_count(self, flags, count):
        taken = snapshots("--at", "parse_header", *flags)
        assert list(map(newest, taken)) == [("CALL", "main", "parse_header")] * count

    def test_several_triggers_in_order(self):
        taken = snapshots("--at", "wander%return", "--at", "wander", "--at", "main%return", "--count", 0)
        assert [snapshot["trigger"] for snapshot in taken] == ["wander", "wander%return", "main%return"]

    def test_each_thread_and_process_has_its_own_ring(self):
        thread, child = snapshots("--at", "parse_header", "--count", 0, command=[STORY, "tasks"], status=0)
        assert thread["tid"] != thread["pid"] and thread["pid"] != child["pid"] == child["tid"]
        assert [newest(thread)[1], newest(child)[1]] == ["run_thread", "run_tasks"]
        assert "main" not in [function(branch["from_sym"]) for branch in thread["branches"]]

    def test_a_program_that_a_script_runs(self):
        [snapshot] = snapshots("--at", "wander", command=["sh", "-c", f"{STORY}; exit 5"], status=5)
        assert snapshot["comm"] == STORY.name

    @pytest.mark.parametrize("name", ["strverscmp", "strpbrk"])
    def test_the_c_library_and_its_ifuncs(self, name):
        [snapshot] = snapshots("--at", f"{name}%return", command=[STORY, "strverscmp"], status=0)
        assert newest(snapshot)[::2] == ("RET", "main") and "libc" in snapshot["branches"][0]["from_dso"]

    def test_the_loader_keeps_its_copies_to_itself(self):
        [snapshot] = snapshots("--at", "strcmp%return")
        assert "libc" in snapshot["branches"][0]["from_dso"]

    @pytest.mark.parametrize("trigger, count", [
        ("plugin_work", 1), ("plugin::twice", 2), ("_ZN6plugin5twiceEl", 1),
        ("plugin::Number::operator%", 1), ("plugin::Number::operator%%return", 1), ("{}:plugin::twice", 2),
    ])
    def test_a_library_loaded_later(self, plugin, trigger, count):
        taken = snapshots("--at", trigger.format(plugin[2]), "--count", 0, command=plugin, status=0)
        assert [snapshot["branches"][0]["from_dso" if "return" in trigger else "to_dso"]
                for snapshot in taken] == [str(plugin[2])] * count

    @pytest.mark.parametrize("address", ["0x0", "0xdead0000", "0xdeadbeefdeadbeef"])
    def test_a_call_through_a_bad_pointer_is_the_newest_entry(self, address):
        [snapshot] = snapshots("--on-crash", command=[STORY, "pointer", address], status=139)
        assert snapshot["trigger"] == "SIGSEGV" and snapshot["branches"][0]["to"] == address
        assert newest(snapshot) == ("IND_CALL", "call_pointer", "[unknown]")
        assert snapshot["ip"] in (address, snapshot["branches"][0]["from"])

    def test_only_a_fatal_signal_is_a_crash(self):
        assert snapshots("--on-crash", command=[STORY, "handled", "8"], status=signal.SIGSEGV) == []
        assert snapshots("--on-crash") == []
        taken = snapshots("--on-crash", "--at", "main", command=[STORY, "abort"], status=134)
        assert [snapshot["trigger"] for snapshot in taken] == ["main", "SIGABRT"]

    def test_text_folds_the_loop(self, tmp_path):
        result = tally("branches", "--soft", "--at", "parse_header%return", "-n", 104, "-o", tmp_path / "out",
                       STORY, status=3)
        heading, _, *rows = (tmp_path / "out").read_text().splitlines()
        assert result.stdout == "" and "104 taken branches" in heading and "software PMU" in heading
        assert [row.split()[:2] for row in rows[:4]] == [
            ["0", "RET"], ["1", "COND"], ["101", "UNCOND"], ["102", "CALL"]]
        assert re.search(r"(parse_header\+0x\w+ story.c:\d+ +(-> )?){2}100 times$", rows[1])

    def test_names_stay_text(self, tmp_path):
        odd = tmp_path / 'a"\x1b[2J'
        odd.write_bytes(STORY.read_bytes())
        odd.chmod(0o755)
        assert snapshots("--at", "wander", command=[odd])[0]["comm"] == odd.name
        assert "\x1b" not in tally("branches", "--soft", "--at", "main", odd, status=3).stdout

    @pytest.mark.parametrize("typed, nearest", [("parse_heder", "parse_header"), ("PARSE", "parse_header")])
    def test_an_unknown_function_gives_the_nearest(self, typed, nearest):
        message = tally("branches", "--soft", "--at", typed, STORY, status=2).stderr
        assert f"no function '{typed}'" in message and f"'{nearest}'" in message

    def test_a_stripped_program_is_named_as_the_cause(self, tmp_path):
        tool("strip", "-o", tmp_path / "bare", STORY)
        message = tally("branches", "--soft", "--at", "wander", tmp_path / "bare", status=2).stderr
        assert "bare' is stripped" in message

    @pytest.mark.parametrize("leave", ["return inner(n + 1)", "if (n) longjmp(back, 1); return inner(n)"])
    def test_a_return_after_a_tail_call_counts_and_a_longjmp_does_not(self, tmp_path, leave):
        source = f"""#include <setjmp.h>
            jmp_buf back;
            __attribute__((noipa)) int inner(int n) {{ return n; }}
            __attribute__((noipa)) int outer(int n) {{ {leave}; }}
            int main(void) {{ if (!setjmp(back)) outer(1); inner(0); outer(0); return 3; }}"""
        tool("gcc", "-O2", "-xc", "-", "-o", tmp_path / "a", input=source)
        taken = snapshots("--at", "outer%return", "--count", 0, command=[tmp_path / "a"])
        assert list(map(newest, taken)) == [("RET", "inner", "main")] * (1 if "longjmp" in leave else 2)

    def test_returns_on_stacks_a_power_of_two_apart(self, tmp_path):
        source = """#include <ucontext.h>
            static ucontext_t home, others[4];
            static char stacks[4][8 << 20];
            __attribute__((noipa)) void waits(int i) { swapcontext(&others[i], &home); }
            int main(void) {
                for (int i = 0; i < 4; i++) {
                    getcontext(&others[i]);
                    others[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
                    others[i].uc_link = &home;
                    makecontext(&others[i], (void (*)(void))waits, 1, i);
                }
                for (int i = 0; i < 8; i++) swapcontext(&home, &others[i % 4]);
                return 3;
            }"""
        tool("gcc", "-xc", "-", "-o", tmp_path / "a", input=source)
        assert len(snapshots("--at", "waits%return", "--count", 0, command=[tmp_path / "a"])) == 4

    def test_an_ifunc_of_a_static_program_is_refused(self):
        message = tally("branches", "--soft", "--at", "strlen", STATIC_STORY, status=2).stderr
        assert "ifunc" in message and "'__strlen_" in message

    def test_a_function_that_is_never_reached(self):
        result = tally("branches", "--soft", "--at", "run_thread", STORY, status=3)
        assert result.stdout == "" and "'run_thread' never fired" in result.stderr

    def test_a_command_that_cannot_run(self, tmp_path):
        assert "cannot run" in tally("branches", "--at", "f", tmp_path / "absent", status=127).stderr
        assert "cannot run" in tally("branches", "--at", "f", tmp_path, status=126).stderr

    def test_a_full_disk_is_an_error(self):
        tally("branches", "--soft", "--at", "main", "-o", "/dev/full", STORY, status=125)

    def test_a_termination_is_passed_on_and_shows_where_the_command_was(self):
        command = [TALLY, "branches", "--soft", "--on-crash", "sh", "-c", "echo; while :; do :; done"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT,
                              start_new_session=True) as run:
            try:
                run.stdout.readline()
                run.terminate()
                assert run.wait(60) == 128 + signal.SIGTERM and run.stdout.read().startswith(b"SIGTERM at ")
            finally:
                if run.poll() is None:
                    os.killpg(run.pid, signal.SIGKILL)


@pytest.mark.parametrize("arguments, words", [
    ("true", "--at FUNCTION"),
    ("--at f", "no command"),
    ("--at f -n 0 true", "1 to 4096"),
    ("--at f -n 4097 true", "1 to 4096"),
    ("--at f -n 33 --source kernel true", "at most 32"),
    ("--at f%retrun true", "'%return'"),
    ("--at %return true", "names no function"),
    ("--at kernel: -a", "names no function"),
    ("--at kernl:vfs_read -a", "kernel:FUNCTION"),
    ("--at kernel:vfs_read --soft true", "cannot see the kernel"),
    ("--on-crash -a --soft", "only a command"),
    ("--at f -a", "./FILE:f"),
    ("--at kernel:vfs_read --at f true", "separate runs"),
    ("--at f --source hardware true", "soft"),
])
def test_wrong_usage(arguments, words):
    assert words in tally("branches", *arguments.split(), status=2).stderr
