"""Which misses wait for each other. Each case is held against a plain chase through the same 32 MiB."""
import pytest

from soft_support import needs_translator
from test_models_caches import cases
from test_models_cycles import cycles
from test_models_support import need_cpu_flag

pytestmark = needs_translator

TURNS = 1 << 16
WARM = "sweep store, 8192, PAGE; mov $1, %r9d; mov $2, %r10d; mov $3, %r11d; mov $4, %r12d;"
SPILL = "-8(%rsp)"


def next_line(state):
    """Into %rax. Memory holds zeroes, so adding a load to the state only makes the next line wait."""
    return (f"imul $1664525, {state}d, {state}d; add $1013904223, {state}d;"
            f"mov {state}d, %eax; shr $13, %eax; shl $6, %eax;")


def chase(state="%r8"):
    return f"{next_line(state)} add (%rbx,%rax), {state};"


STRAY = f"{next_line('%r12')} mov (%rbx,%rax), %edx;"  # a miss that nothing waits for
STRAYS = "".join(f"test ${bit}, %r14d; jz 1f; {STRAY} 1:" for bit in (1, 2, 4))
LINK = f"{next_line('%r8')} mov (%rbx,%rax), %rcx;"
GATHER = (f"{next_line('%r8')} vmovd %eax, %xmm2; vpbroadcastd %xmm2, %xmm2; vpcmpeqd %xmm3, %xmm3, %xmm3;"
          "vpgatherdd %xmm3, (%rbx,%xmm2), %xmm4;")

# Turns that each take one trip to memory. Of several misses the slowest counts, and a quarter are near.
ONE_TRIP = {
    "two chases": chase("%r8") + chase("%r9"),
    "four chases": chase("%r8") + chase("%r9") + chase("%r10") + chase("%r11"),
    "a stray miss between": chase() + STRAY,
    "none to three of those": chase() + STRAYS,
    "through the stack": f"{LINK} mov %rcx, {SPILL}; xor %ecx, %ecx; {STRAY} add {SPILL}, %r8",
    "a link in a line that another load missed": f"{LINK} mov %rax, %rsi; {STRAY} add 56(%rbx,%rsi), %r8",
    "past a store to the rest of its word": f"{LINK} mov %ecx, {SPILL}; movl $0, -4(%rsp); add {SPILL}, %r8d",
    "in the top of a vector": (f"{LINK} mov %rcx, {SPILL}; movups -16(%rsp), %xmm2; movups %xmm2, -48(%rsp);"
                               "add -40(%rsp), %r8"),
    "far into the window": chase() + ".rept 200; nop; .endr",
}
OVERLAPPED = {
    "no link": LINK,
    "a link that is overwritten": f"{LINK} mov $0, %ecx; add %rcx, %r8",
    "or overwritten on the stack": f"{LINK} mov %rcx, {SPILL}; movq $0, {SPILL}; add {SPILL}, %r8",
    "the other half of its word": f"{LINK} mov %ecx, -4(%rsp); add {SPILL}, %r8d",
    "the word beside it": f"{LINK} mov %rcx, -16(%rsp); add {SPILL}, %r8",
}


def each_turn(folder, body, prelude="", turns=TURNS):
    start, end = (cycles(folder, body, count, WARM + prelude) for count in (turns, 3 * turns))
    return (end - start) / (2 * turns)


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    return each_turn(tmp_path_factory.mktemp("trip"), chase())


def test_a_chase_pays_the_documented_latencies(trip):
    """A quarter of the lines are in the last level, and a quarter of the pages in the TLB."""
    assert trip == pytest.approx(0.75 * 360 + 0.25 * 80 + 0.75 * 70, rel=0.1)


@cases(ONE_TRIP)
def test_a_turn_takes_one_trip(case, trip, tmp_path):
    assert 0.9 * trip < each_turn(tmp_path, case) < 1.35 * trip


@cases(OVERLAPPED)
def test_misses_overlap(case, trip, tmp_path):
    assert each_turn(tmp_path, case) < trip / 5


def test_two_links_take_two_trips(trip, tmp_path):
    assert each_turn(tmp_path, chase() + STRAY + chase()) == pytest.approx(2 * trip, rel=0.15)


def test_the_work_between_two_misses_adds_to_the_trip(trip, tmp_path):
    assert each_turn(tmp_path, chase() + "imul $1, %r8, %r8;" * 20) - trip == pytest.approx(60, rel=0.15)


def test_a_gather_is_a_link_too(trip, tmp_path):
    need_cpu_flag("avx2")
    assert 0.9 * trip < each_turn(tmp_path, f"{GATHER} vmovd %xmm4, %ecx; add %rcx, %r8") < 1.35 * trip


def test_gathers_from_one_table_do_not_wait_for_each_other(trip, tmp_path):
    need_cpu_flag("avx2")
    assert each_turn(tmp_path, f"{GATHER} mov (%rbx), %ecx; add %rcx, %r8") < trip / 5


@pytest.mark.parametrize("before", ["", "jmp 1f; 1:"], ids=["within a block", "at its start"])
def test_a_miss_in_a_handler_overlaps_with_that_of_the_string_that_faulted(before, trip, tmp_path):
    """The string's first word is copied, and its second is to go in a closed page."""
    body = (f"protect data+MIB, 0; {next_line('%r12')} mov %eax, %r13d; {next_line('%r8')}"
            f"strings 2, 0, MIB-8; add %eax, %esi; {before} rep movsq")

    def handling(first):
        return each_turn(tmp_path, body, f".macro mend; {first}; protect data+MIB, 3; .endm; catch 11, mend;",
                         1000)

    assert 0 < handling("load (%rbx,%r13)") - handling("load (%rbx)") < trip / 2


@pytest.mark.parametrize("bit", [0, 1, 2, 5, 8, 13])
def test_a_link_through_memory_counts_for_as_long_as_it_is_there(bit, trip, tmp_path):
    """The code and the path stay the same. A bit of the turn's number says which word is read back."""
    body = (f"{LINK} mov %rcx, {SPILL}; mov %r14d, %edx; shr ${bit}, %edx; and $1, %edx;"
            "add -16(%rsp,%rdx,8), %r8")
    assert 0.4 * trip < each_turn(tmp_path, body) < 0.7 * trip


def test_a_misprediction_waits_only_for_the_miss_that_it_needs(trip, tmp_path):
    def deciding(by):
        return each_turn(tmp_path, f"{LINK} random 1; add {by}, %eax; jz 1f; nop; 1:")

    assert deciding("%ecx") > trip / 2 > 2 * deciding("$0")
