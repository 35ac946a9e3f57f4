"""System calls, atomic instructions and the bytes of strings, against counts made by hand."""
import pytest

from soft_support import needs_translator
from test_models_caches import cases
from test_models_support import assemble, assert_counts, modelled

pytestmark = needs_translator

# Each program's exit is one of them.
SYSTEM_CALLS = {
    "in a loop": ("repeat 1000; system_call SYS_getppid; done", 1001),
    "that fail": ("mov $-1, %edi; system_call SYS_close; system_call 9999", 3),
    "that the translator answers": ("xor %edi, %edi; system_call SYS_brk; protect data, 3; catch 10, nop", 4),
    "in a handler": ("catch 11, protect data, 3; protect data, 0; load (%rbx)", 6),
    "in threads": ("start_thread; system_call SYS_gettid; end_thread", 5),
    "in a child": ("start_process; wait_for_child", 5),
    "across exec": ("system_call SYS_getpid; exec_once", 4),
    "that are jumped over": ("xor %eax, %eax; jz 1f; syscall; 1:", 1),
}

ATOMICS = {
    "locked": ("lock incl (%rbx); lock addq $1, (%rbx); lock xadd %al, (%rbx); lock btsl $1, (%rbx)", 4),
    "unlocked": ("incl (%rbx); xadd %eax, (%rbx); cmpxchg %ecx, (%rbx); cmpxchg16b (%rbx)", 0),
    "exchanges with memory": ("xchg %al, (%rbx); xchg %r11, (%rbx); lock xchg %eax, (%rbx)", 3),
    "exchanges of registers": ("xchg %rax, %rcx; xchg %rcx, %rdx; xchg %al, %cl; nop; pause", 0),
    "comparisons that fail too": ("mov $1, %eax; lock cmpxchg %ecx, (%rbx); lock cmpxchg %ecx, (%rbx);"
                                  "lock cmpxchg16b (%rbx)", 3),
    "fences": ("mfence; lfence; sfence", 0),
    "relative": ("lock incl data(%rip); xchg %eax, data(%rip)", 2),
    "one that faults first": ("catch 11, protect data, 3; protect data, 1; lock incl (%rbx)", 1),
    "in threads": ("start_thread; repeat 10000; lock incl (%rbx); done; end_thread", 20000),
}


@cases(SYSTEM_CALLS)
def test_system_calls(case, tmp_path):
    assert_counts(assemble(tmp_path, case[0]), dict(syscalls=case[1]))


@cases(ATOMICS)
def test_atomics(case, tmp_path):
    assert_counts(assemble(tmp_path, case[0]), dict(atomics=case[1]))


SIZES = {"b": 1, "w": 2, "l": 4, "q": 8}
READ_AND_WRITTEN = {"rep movs": (1, 1), "rep stos": (0, 1), "rep lods": (1, 0), "repe scas": (1, 0),
                    "repe cmps": (2, 0)}


@pytest.mark.parametrize("backwards", [False, True], ids=["forwards", "backwards"])
@pytest.mark.parametrize("suffix", SIZES)
@pytest.mark.parametrize("instruction", READ_AND_WRITTEN)
def test_ten_lines_of_each_string(instruction, suffix, backwards, tmp_path):
    size, (read, written) = SIZES[suffix], READ_AND_WRITTEN[instruction]
    first = 640 - size if backwards else 0
    program = assemble(tmp_path, f"{'std' if backwards else 'cld'}; xor %eax, %eax;"
                                 f"strings {640 // size}, {first}, MIB+{first}; {instruction}{suffix}")
    assert_counts(program, dict(bytes=640, Dr=10 * read, D1mr=10 * read, Dw=10 * written, D1mw=10 * written))


# The bytes, the loads and the stores.
STRINGS = {
    "a count of 0": ("strings 0; rep movsb; rep stosq; repne scasb; repe cmpsw", 0, 0, 0),
    "a count of 0 with wild pointers": ("xor %ecx, %ecx; mov $-1, %rsi; mov $1, %edi; rep movsb", 0, 0, 0),
    "a count of 1": ("strings 1; rep movsq", 8, 1, 1),
    "no prefix": ("strings 100; movsb; stosq; scasb", 0, 2, 2),
    "a prefix on something else": ("strings 100; pause; tzcnt (%rbx), %eax; rep nop", 0, 1, 0),
    "the other prefix on a copy": ("strings 100; repne movsb", 100, 2, 2),
    "strings that are not aligned alike": ("strings 64, 1, MIB; rep movsb", 64, 2, 1),
    "an element in two lines": ("strings 1, 60, MIB; rep movsq", 8, 2, 1),
    "an element in two lines, backwards": ("std; strings 2, 60, MIB+8; rep movsq", 16, 2, 1),
    "a copy onto itself": ("strings 128, 0, 1; rep movsb", 128, 2, 3),
    "a scan that stops early": ("movb $1, MIB+99(%rbx); mov $1, %al; strings 1000; repne scasb", 100, 2, 1),
    "a scan that stops at once": ("xor %eax, %eax; strings 1000; repne scasq", 8, 1, 0),
    "a scan that stops at its last": ("movb $1, MIB+63(%rbx); mov $1, %al; strings 64; repne scasb",
                                      64, 1, 1),
    "a scan without a limit": ("movb $1, MIB+99(%rbx); mov $1, %al; strings 0; dec %rcx; repne scasb",
                               100, 2, 1),
    "a scan that stops early, backwards": (
        "movb $1, MIB-100(%rbx); mov $1, %al; std; strings 1000, 0, MIB-1; repne scasb", 100, 2, 1),
    "a comparison that stops early": ("movb $1, 130(%rbx); strings 1000; repe cmpsl", 132, 6, 1),
    "a comparison that stops at a match": ("movb $1, (%rbx); strings 1000; repne cmpsw", 4, 2, 1),
    "a count in 32 bits": ("strings 100; bts $40, %rcx; bts $41, %rsi; addr32 rep movsb", 100, 2, 2),
    "a source in thread data": ("mov $0x1002, %edi; mov $32, %esi; system_call SYS_arch_prctl;"
                                "strings 64; rep movsb %fs:(%rsi), %es:(%rdi)", 64, 2, 1),
    "several in one block": ("strings 64; rep movsb; mov $8, %ecx; rep stosq; load (%rdi); mov $32, %ecx;"
                             "rep movsw", 192, 3, 3),
    "many short ones": ("repeat 20000; strings 3; rep movsb; done", 60000, 20000, 20000),
    "a long one": ("strings 8*MIB, 0, 8*MIB; rep movsb", 8 << 20, 1 << 17, 1 << 17),
    "in threads": ("start_thread; strings 640; rep stosb; end_thread", 1280, 0, 20),
    "in a child": ("strings 64; rep stosb; start_process; strings 640; rep stosb; wait_for_child",
                   1344, 0, 21),
    "across exec": ("strings 640; rep stosb; exec_once", 1280, 2, 20),
}


@cases(STRINGS)
def test_strings(case, tmp_path):
    assert_counts(assemble(tmp_path, case[0]), dict(zip(["bytes", "Dr", "Dw"], case[1:])))


def test_more_bytes_than_32_bits_count(tmp_path):
    program = assemble(tmp_path, "repeat 262145; strings 16384; rep stosb; done")
    assert modelled(program, events=["bytes"]).counts == {"bytes": (1 << 32) + 16384}


@pytest.mark.parametrize("instruction, read, written", [
    ("rep movsb", 1, 1), ("rep movsq", 1, 1), ("rep stosb", 0, 1), ("repe scasb", 1, 0),
    ("repe cmpsq", 2, 0)])
@pytest.mark.parametrize("backwards", [False, True], ids=["forwards", "backwards"])
@pytest.mark.parametrize("page", range(3))
def test_a_string_that_faults_and_is_resumed(instruction, read, written, backwards, page, tmp_path):
    size, length = SIZES[instruction[-1]], 3 * 4096
    first, closed = length - size if backwards else 0, f"data+MIB+{page}*PAGE"
    program = assemble(tmp_path, f"catch 11, protect {closed}, 3; protect {closed}, 0; xor %eax, %eax;"
                                 f"{'std' if backwards else 'cld'};"
                                 f"strings {length // size}, {first}, MIB+{first}; {instruction}")
    assert len(modelled(program).stdout) == 1
    assert_counts(program, dict(bytes=length, D1mr=192 * read, D1mw=192 * written))


def test_a_string_that_ends_in_a_fatal_fault(tmp_path):
    program = assemble(tmp_path, "protect data+MIB+PAGE, 0; xor %eax, %eax; strings 3*PAGE; repe scasb")
    assert_counts(program, dict(bytes=4096, Dr=64), status=139)


# What each turn does, and how many there are. They must outlast some signals even at 64 bytes a cycle.
STORMS = {
    "long copies": ("strings MIB; rep movsb", 100, dict(bytes=1 << 20)),
    "long fills backwards": ("std; strings 8192; rep stosq", 1000, dict(bytes=65536)),
    "long scans": ("xor %eax, %eax; strings 65536; repe scasb", 2000, dict(bytes=65536)),
    "comparisons that stop early": ("movb $1, 9999(%rbx); strings 65536; repe cmpsb", 10_000,
                                    dict(bytes=10000)),
    "short strings": ("strings 5; rep movsb; mov $2, %ecx; rep stosq; rep stosb", 100_000, dict(bytes=21)),
    "atomics": ("lock incl (%rbx); xchg %eax, 64(%rbx)", 500_000, dict(atomics=2, Dr=2, Dw=2)),
    "loads that miss": ("sweep load, 9, PAGE", 100_000, dict(Dr=9, D1mr=9)),
    "stores that miss, in one block": (
        "mov %rbx, %r11; .rept 9; mov %r9, (%r11,%r10); add $PAGE, %r11; .endr", 100_000, dict(Dw=9, D1mw=9)),
    "calls": ("call 1f; jmp 2f; 1: push %r11; pop %r9; ret; 2:", 1_000_000, dict(Dr=2, Dw=2)),
}


@cases(STORMS)
@pytest.mark.parametrize("beside", [[], ["cycles"]], ids=["alone", "with_cycles"])
def test_a_storm_of_signals_adds_only_its_system_calls(case, beside, tmp_path):
    body, turns, each_turn = case
    program = assemble(tmp_path, f"storm; xor %r10d, %r10d; repeat {turns}; {body}; done")
    outcome = modelled(program, events=[*each_turn, "syscalls", *beside])
    assert outcome.stdout and outcome.counts["syscalls"] == 3 + 2 * len(outcome.stdout)
    assert outcome.only(each_turn) == {event: turns * count for event, count in each_turn.items()}


@pytest.mark.parametrize("beside", [[], ["Dw"], ["cycles"]], ids=str)
def test_a_string_counts_though_its_thread_is_killed_while_it_spins(beside, tmp_path):
    program = assemble(tmp_path, "strings 5000; rep stosb; 1: jmp 1b")
    outcome = modelled("timeout", "--foreground", "-sKILL", "0.5", program, events=["bytes", *beside],
                       status=137)
    program = assemble(tmp_path, "strings 0; rep stosb; 1: jmp 1b")
    without = modelled("timeout", "--foreground", "-sKILL", "0.5", program, events=["bytes"], status=137)
    assert outcome.counts["bytes"] - without.counts["bytes"] == 5000
