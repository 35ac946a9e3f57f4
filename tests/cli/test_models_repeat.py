"""A deterministic program's modelled counts depend on nothing but the program."""
import json

import pytest

from soft_support import COUNTED, NO_LEAK_CHECK, native, needs_translator
from support import PROGRAMS, TALLY, need_program
from test_models_support import EVERY_EVENT, NAMES, assemble, modelled, spelled

pytestmark = needs_translator

WORK = ("repeat 2000; random 14; shl $6, %eax; add (%rbx,%rax), %r15; imul %r15, %r8; test $64, %al; jz 1f;"
        "store 8(%rbx,%rax); 1: lock incl 8(%rbx); strings 100, 2*MIB, 3*MIB; rep movsb; done;")
WRITABLE_CODE = ("mov $data + 4*MIB, %edi; mov $MIB, %esi; mov $7, %edx; system_call SYS_mprotect;"
                 "mov $data + 4*MIB, %r12d;")
ASSEMBLED = {
    "threads": WORK + "start_thread; start_thread;" + WORK + "end_thread",
    "fork": WORK + "start_process;" + WORK + "wait_for_child",
    "exec": WORK + "exec_once",
    "faults": "catch 11, protect data, 3; repeat 100; protect data, 0; sweep load, 600, 64; done",
    # More translations than a small cache holds, and run again after it has been emptied.
    "much_code": "repeat 5; .rept 1000; random 10; add (%rbx,%rax,8), %r8; test $3, %al; jz 1f; inc %r8; 1:;"
                 ".endr; done",
    # Each writes `mov N(%rbx), %eax; ret` and calls it: in one place, or in a new one each time.
    **{name: (WRITABLE_CODE + "repeat 300; movw $0x838b, (%r12); imul $64, %r14d, %eax; mov %eax, 2(%r12);"
              f"movb $0xc3, 6(%r12); call *%r12; call *%r12; add ${step}, %r12; done")
       for name, step in [("rewritten_code", 0), ("new_code", 48)]},
}
COMMANDS = {
    "clock": [PROGRAMS / "causes", 0],
    "causes": [PROGRAMS / "causes", 3],
    "addresses": [PROGRAMS / "addresses"],
    "static_awk": ["busybox", "awk", "BEGIN { for (i = 0; i < 300; i++) seen[i * i % 97] += i }"],
    "sqlite": ["sqlite3", ":memory:", "with t(x) as (select 1 union all select x + 1 from t where x < 500)"
                                      "select sum(x * x % 7) from t"],
}


@pytest.fixture(params=[*ASSEMBLED, *COMMANDS])
def command(request, tmp_path):
    if request.param in ASSEMBLED:
        return [assemble(tmp_path, ASSEMBLED[request.param])]
    program, *arguments = COMMANDS[request.param]
    return [need_program(program) if isinstance(program, str) else program, *arguments]


def test_from_run_to_run(command):
    first = modelled(*command).counts
    assert first["cycles"] > 0 and first["D1mr"] > 0
    for _ in range(4):
        assert modelled(*command).counts == first


def test_with_a_small_code_cache(command):
    """The program sees the variable too, so it has one length."""
    assert (modelled(*command, env={"TALLY_SOFT_CACHE_KB": "000016"}).counts ==
            modelled(*command, env={"TALLY_SOFT_CACHE_KB": "131072"}).counts)


def test_the_code_cache_s_size_moves_no_address():
    small, large = (modelled(PROGRAMS / "addresses", env={"TALLY_SOFT_CACHE_KB": size}).stdout.splitlines()
                    for size in ["000016", "131072"])
    assert small == large


def test_whatever_is_counted_beside(command):
    alone = {event: modelled(*command, events=[event]).counts[event] for event in EVERY_EVENT}
    assert alone == modelled(*command).counts


def test_in_a_container(command):
    outside = modelled(*command, env=NO_LEAK_CHECK).counts
    for _ in range(3):
        launcher = [PROGRAMS / "forbid_tracing", TALLY]
        assert modelled(*command, launcher=launcher, env=NO_LEAK_CHECK).counts == outside


def test_in_a_baseline(command, tmp_path):
    """A check gives the command no streams, and a program can tell."""
    launcher = ["sh", "-c", 'exec "$@" </dev/null >/dev/null', "sh", TALLY]
    saved = native(*launcher, "check", "--soft", "-e", spelled(EVERY_EVENT), "--save", tmp_path / "b.json",
                   "--", *command)
    assert saved.status == 0, saved.stderr
    events = json.loads((tmp_path / "b.json").read_text())["events"]
    assert ({event: events[name]["count"] for event, name in NAMES.items()} ==
            modelled(*command, launcher=launcher).counts)


@pytest.mark.parametrize("keys", ["sym", "stack"])
def test_while_sampled(command, keys, tmp_path):
    counts = modelled(*command).counts
    events = ["cycles", "D1mr", "I1mr", "LLm", "TLB", "mispredicts", "bytes"]
    probed = native(TALLY, "cpc", "--soft", "--json", "-o", tmp_path / "out", "--by", keys,
                    *(f"{NAMES[event]}-user-{counts[event] // 100 + 1}" for event in events), "--", *command)
    assert probed.status == 0, probed.stderr
    probes = json.loads((tmp_path / "out").read_text())["probes"]
    assert {event: probe["counted"] for event, probe in zip(events, probes)} == {
        event: counts[event] for event in events}


@pytest.mark.parametrize("name", sorted(set(COUNTED) - {"timer_storm", "past_32_bits"}))
def test_hand_counted_programs_repeat_too(name):
    runs = [modelled(PROGRAMS / f"counted_{name}", status=None, env={"TALLY_SOFT_CACHE_KB": size}).counts
            for size in ["131072", "131072", "000016"]]
    assert runs[0]["cycles"] > 0 and runs == [runs[0]] * 3


@pytest.mark.parametrize("loop", [
    "add %rax, %rax; 1: imul %rax, %rax; nop; dec %ecx; jnz 1b",
    ".rept 25; imul %rax, %rax; nop; jo 1f; 1:; .endr; .rept 50; nop; imul %rax, %rax; .endr",
], ids=["short", "long"])
def test_whichever_thread_comes_to_the_code_first(loop, tmp_path):
    """Two threads enter one piece of code at different places. A delay in the kernel puts them in order."""
    def counts(first):
        return modelled(assemble(tmp_path, (
            f".data; delays: .quad 0, {0 if first else 30_000_000}, 0, {30_000_000 if first else 0}; .text;"
            "start_thread; test %eax, %eax; setz %bpl; movzbl %bpl, %ebp; imul $16, %ebp, %edi;"
            "add $delays, %edi; xor %esi, %esi; system_call SYS_nanosleep; mov $5, %ecx; xor %eax, %eax;"
            f"test %ebp, %ebp; jz 2f; .rept 21; nop; .endr; 2: {loop}; end_thread"))).counts

    assert counts(first=True) == counts(first=False)
