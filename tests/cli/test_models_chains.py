"""When a loop is held up by a chain of dependent instructions, and by how much."""
import pytest

from call_graphs import record
from soft_support import needs_translator
from test_models_caches import cases
from test_models_cycles import FOUR, ONE, cycles, each, each_turn
from test_models_sampling import function
from test_models_support import assemble, modelled, need_cpu_flag

pytestmark = needs_translator


@pytest.mark.parametrize("length", [240, 260, 1000, 3500])
def test_a_chain_costs_the_same_however_far_it_is_unrolled(length, tmp_path):
    def chain(count):
        return cycles(tmp_path, f".rept {count}; imul %r13, %r8; .endr", 2_000_000 // count)

    assert chain(length) == pytest.approx(chain(20), rel=0.03)


# Each runs its turn at `1`, for as long as %r12d lasts, and then comes to `3`.
INDIRECT_LOOPS = {
    "threaded code": "1: TURN; dec %r12d; jz 3f; jmp *%r9",
    "with two handlers": "1: TURN; dec %r12d; jmp *%r10; 2: TURN; dec %r12d; jz 3f; jmp *%r9",
    "a switch in a plain loop": "1: jmp *%r10; 2: TURN; dec %r12d; jnz 1b",
}


@cases(INDIRECT_LOOPS)
def test_a_chain_counts_once_in_a_loop_with_indirect_jumps(case, tmp_path):
    """Four multiplications in a row take 12 cycles."""
    def running(turns):
        loop = case.replace("TURN;", each("imul %r13, {}", ONE))
        return cycles(tmp_path, f"mov ${turns}, %r12d; mov $1f, %r9d; mov $2f, %r10d; {loop}; 2: 3:", 1)

    assert running(40_000) - running(20_000) == pytest.approx(12 * 20_000, rel=0.01)


CHOICES = {
    "by a table": ".pushsection .data; 9: .quad 3f, 4f, 5f, 6f; .popsection;"
                  "mov %r14d, %eax; and $3, %eax; jmp *9b(,%rax,8); 3: {} 4: {} 5: {} 6: {}",
    "by tests": "test $2, %r14d; jnz 5f; test $1, %r14d; jnz 4f; {} 4: {}"
                "5: test $1, %r14d; jnz 6f; {} 6: {}",
}


@cases(CHOICES)
def test_ways_with_chains_of_their_own_run_side_by_side(case, tmp_path):
    """Four ways take turns, each with 16 multiplications in a row, of 3 cycles each."""
    def with_factors(factors):
        ways = (f".rept 16; imul %r13, {factor}; .endr; jmp 2f;" for factor in factors)
        return each_turn(tmp_path, case.format(*ways) + "2:")

    assert with_factors(ONE) == pytest.approx(48, rel=0.01)
    assert with_factors(FOUR) == pytest.approx(48 / 4, rel=0.1)


def added_by_chain(folder, is_easy, turns):
    """One loop, which jumps over its multiplications while `is_easy` leaves the zero flag clear."""
    def with_factors(factors):
        return cycles(folder, f"{is_easy}; jnz 1f; {each('imul %r13, {}', factors)} 1:", turns)

    return with_factors(ONE) - with_factors(FOUR)


@pytest.mark.parametrize("easy_turns, unseen", [(20, 300), (1000, 300), (10_000, 1100), (1_000_000, 4200)])
def test_a_chain_that_starts_late_is_soon_seen(easy_turns, unseen, tmp_path):
    """Four multiplications in a row take 12 cycles a turn, and side by side less than 5."""
    added = added_by_chain(tmp_path, "test $-16384, %r14d", 16384 + easy_turns)
    assert 7 * (16384 - unseen) < added < 12 * 16384


@pytest.mark.parametrize("spell", [1 << 10, 1 << 12, 1 << 14, 1 << 16])
def test_a_chain_that_is_there_in_every_other_spell_adds_half_as_much(spell, tmp_path):
    always, half = (added_by_chain(tmp_path, f"test ${mask}, %r14d", 1 << 20) for mask in (0, spell))
    assert 0.36 < half / always < 0.52


@pytest.mark.parametrize("length, detour", [(4, ""), (100, ""), (8, "test $3, %r14d; jz 1f; nop; 1:")],
                         ids=["short", "long", "two_ways"])
def test_a_chain_through_memory_counts_for_as_long_as_it_is_there(length, detour, tmp_path):
    """The loop's code and way stay the same, and its address moves only in every other spell."""
    def moving(spells):
        body = (f"{detour} mov %r14d, %eax; shr $15, %eax; {spells};"
                "lea (%r12,%rax,8), %r12; and $PAGE-1, %r12; mov (%rbx,%r12), %r8;"
                f".rept {length}; imul %r13, %r8; .endr; mov %r8, (%rbx,%r12)")
        return cycles(tmp_path, body, 1 << 21)

    never, half, always = moving("and $0, %eax"), moving("and $1, %eax"), moving("mov $1, %eax")
    assert never > 1.3 * always
    assert (half - always) / (never - always) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("lighter", [1, 2, 5, 9])
def test_a_profile_has_the_cycles_of_a_count_while_a_loop_changes_pace(lighter, tmp_path):
    """Counting takes a shortcut for rounds that go alike. These are heavy, lighter and easy by turns."""
    program = assemble(tmp_path, function("paces", f"""
        xor %ecx, %ecx; xor %edx, %edx; repeat 90000; inc %ecx; cmp ${440 + lighter}, %ecx; cmove %edx, %ecx
        cmp $400, %ecx; jae 1f; .rept 40; imul %r13, %r8; .endr; jmp 3f
        1: cmp ${400 + lighter}, %ecx; jae 2f; .rept 30; imul %r13, %r8; .endr
        2: .rept 30; nop; .endr
        3: done; exit_with 0"""))
    own = sum(row[0] for row in record(program, events=["cycles"]).rows("cycles").values())
    assert own == pytest.approx(modelled(program, events=["cycles"]).counts["cycles"], abs=2)


@pytest.mark.parametrize("other", [16, 17, 31])
def test_the_upper_vector_registers_are_apart_from_the_lower(other, tmp_path):
    """A product takes 4 cycles. Loading another register cuts no chain, and squaring one lengthens none."""
    need_cpu_flag("avx512f")
    chain = f"vmovaps (%rbx), %zmm{other}; vmulps %zmm{other}, %zmm{other % 16}, %zmm{other % 16};"
    assert each_turn(tmp_path, chain * 4) == pytest.approx(16, abs=0.1)
    squares = each("vmulps %zmm{0}, %zmm{0}, %zmm{0}", [other, other % 16])
    assert each_turn(tmp_path, squares) == pytest.approx(4, abs=0.1)


# Stores and loads, and how many of the loads stall. Processors take 11 to 19 cycles over each.
FORWARDINGS = {
    "the same word": ("mov %r13, (%rbx); mov (%rbx), %r8", 0),
    "a part of it": ("mov %r13, (%rbx); movzbl 7(%rbx), %r8d", 0),
    "the words on either side": ("mov %r13, 8(%rbx); mov (%rbx), %r8; mov 16(%rbx), %r9", 0),
    "two halves": ("mov %r13d, (%rbx); mov %r13d, 4(%rbx); mov (%rbx), %r8", 1),
    "a byte within": ("mov %r13b, 3(%rbx); mov (%rbx), %r8", 1),
    "one byte past its end": ("mov %r13, (%rbx); mov 1(%rbx), %r8", 1),
    "one byte before its start": ("mov %r13, 8(%rbx); mov 1(%rbx), %r8", 1),
    "a byte that a later store covers": ("mov %r13b, 3(%rbx); mov %r13, (%rbx); mov (%rbx), %r8", 0),
    "a store of the turn before": ("mov (%rbx), %r8; mov %r13b, 3(%rbx)", 1),
    "two vectors of words": (each("mov %r13, {0}(%rbx); movups {0}(%rbx), %xmm2", [0, 64]), 2),
    "the eighth store back": (f"mov %r13b, 3(%rbx); {'mov %r13, 64(%rbx);' * 7} mov (%rbx), %r8", 1),
    "the ninth": (f"mov %r13b, 3(%rbx); {'mov %r13, 64(%rbx);' * 8} mov (%rbx), %r8", 0),
    "a store of long ago": ("mov %r13b, 3(%rbx); .rept 50; nop; .endr; mov (%rbx), %r8", 0),
}


@cases(FORWARDINGS)
def test_a_load_stalls_if_a_new_store_has_only_some_of_its_bytes(case, tmp_path):
    body, stalls = case
    turn = each_turn(tmp_path, body)
    assert (11 * stalls <= turn <= 19 * stalls) if stalls else (0 < turn < 9)


def test_a_stall_makes_no_chase_through_the_middle_cache_quicker(tmp_path):
    chase = "add $64*67, %r12; and $256*1024-1, %r12; add (%rbx,%r12), %r12;"
    stall = "mov %r13b, MIB+3(%rbx); mov MIB(%rbx), %r8"
    assert cycles(tmp_path, chase + stall, 100_000) >= cycles(tmp_path, chase, 100_000)


STEP = f"mov (%rsi), %r8; {each('imul %r13, {}', ONE) * 4} mov %r8, {{}}(%rsi);"

# Each turn has a chain of 16 multiplications, and a load of what the turn before has stored.
HANDOVERS = {
    "one place": "mov %rbx, %rsi;" + STEP.format(0),
    "one instruction for two places": f"lea PAGE(%rbx), %rsp; mov %rbx, %rsi; call 1f; add $8, %rsi; call 1f;"
                                      f"jmp 2f; 1: {STEP.format(0)} ret; 2:",
    "for two that move": "add $16, %r12; and $PAGE-1, %r12; lea (%rbx,%r12), %rsi; lea 3*PAGE(%rbx), %rsp;"
                         f"call 1f; add $8, %rsi; call 1f; jmp 2f; 1: {STEP.format(16)} ret; 2:",
    "after many other stores": ".rept 40; mov %r13, 64(%rbx); .endr; mov %rbx, %rsi;" + STEP.format(0),
    "stored by each way in turn": "mov %rbx, %rsi; test $1, %r14d; jz 1f;"
                                  f"{STEP.format(0)} jmp 2f; 1: {STEP.format(0)} nop; 2:",
}


@cases(HANDOVERS)
def test_a_chain_goes_on_through_memory(case, tmp_path):
    """A load of a new store takes 3 cycles."""
    assert each_turn(tmp_path, case) == pytest.approx(16 * 3 + 3, rel=0.05)


def test_a_load_does_not_wait_for_a_later_run_of_its_store(tmp_path):
    """Two chains take turns, so each has two rounds for its four multiplications."""
    def looking_back(distance):
        return cycles(tmp_path, f"add $8, %r12; {each('imul %r13, {}', ONE)} mov %r8, (%rbx,%r12);"
                                f"mov -{distance}(%rbx,%r12), %r8")

    assert looking_back(8) < 0.7 * looking_back(0)
