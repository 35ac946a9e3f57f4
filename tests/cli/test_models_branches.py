"""The predictor misses what a processor's would, and little else."""
import pytest

from soft_support import needs_translator
from test_models_caches import cases
from test_models_support import assemble, modelled

pytestmark = needs_translator

TURNS = 20_000
IF_SET = "test %eax, %eax; jz 1f; nop; 1:"
FOUR_WAYS = ".pushsection .data; ways: .quad 10f, 11f, 12f, 13f; .popsection;"
SWITCH = FOUR_WAYS + "jmp *ways(,%rax,8); 10: jmp 1f; 11: jmp 1f; 12: jmp 1f; 13: nop; 1:"
DISPATCH = FOUR_WAYS + "call *ways(,%rax,8); jmp 1f; 10: ret; 11: ret; 12: ret; 13: ret; 1:"


def pattern(outcomes):
    """A branch that goes as the bits say, over and over."""
    return (f"inc %r12d; xor %eax, %eax; cmp ${len(outcomes)}, %r12d; cmove %eax, %r12d;"
            f"mov ${int(outcomes, 2)}, %edx; bt %r12d, %edx; jc 1f; nop; 1:")


def nested(depth):
    """So many calls deep, each from a place of its own, and back."""
    return "call 1f; jmp 2f;" + "1: call 1f; ret;" * (depth - 1) + "1: ret; 2:"


def either_caller(depth):
    """Which of two calls is made is a coin's choice, which misses half the time."""
    return ("random 1; test %eax, %eax; jz 3f; call 1f; jmp 2f; 3: call 1f; jmp 2f;"
            + "1: call 1f; ret;" * (depth - 1) + "1: ret; 2:")


# What a turn does, and how often it is mispredicted.
BRANCHES = {
    "a loop": ("nop", 0),
    "a short inner loop": ("spin 5", 0),
    "a long inner loop": ("spin 20", 0),
    "a sorted array": (f"cmp ${TURNS // 2}, %r14d; jb 1f; nop; 1:", 0),
    "a fair coin": ("random 1;" + IF_SET, 1 / 2),
    "two coins": (("random 1;" + IF_SET) * 2, 1),
    "a coin that only moves a value": ("random 1; test %eax, %eax; cmovz %eax, %edx", 0),
    "one time in sixteen": ("random 4;" + IF_SET, 1 / 16),
    "one of four targets": ("random 2;" + SWITCH, 3 / 4),
    "one of two targets": ("random 1;" + SWITCH, 1 / 2),
    "one of four functions": ("random 2;" + DISPATCH, 3 / 4),
    "always one target": ("mov $2, %eax;" + SWITCH, 0),
    "four targets in turn": ("mov %r14d, %eax; and $3, %eax;" + SWITCH, 0),
    "four functions in turn": ("mov %r14d, %eax; and $3, %eax;" + DISPATCH, 0),
    **{f"the pattern {bits}": (pattern(bits), 0) for bits in ["10", "110", "1100", "11010", "11101000"]},
    "a branch that repeats a coin": ("random 1;" + IF_SET * 2, 1 / 2),
    "a branch that follows from two coins": (
        f"random 1; mov %eax, %edx; {IF_SET} random 1; {IF_SET} xor %edx, %eax; {IF_SET}", 1),
    "a target that follows from a coin": ("random 1;" + IF_SET + SWITCH, 1 / 2),
    "many branches that each go one way": ("xor %eax, %eax;" + "jz 1f; ud2; 1: jnz 1b;" * 20, 0),
    "returns to several callers": ("call 1f; call 1f; call 1f; jmp 2f; 1: ret; 2:", 0),
    "a return to either caller": (either_caller(1), 1 / 2),
    "a return to either caller, 32 calls up": (either_caller(32), 1 / 2),
    "a return that was not called": ("call 1f; ud2; 1: movq $2f, (%rsp); ret; 2:", 1),
}


def misses(folder, body, turns=TURNS):
    program = assemble(folder, f"xor %r12d, %r12d; repeat {turns}; {body}; done")
    found = modelled(program, events=["mispredicts"]).counts["mispredicts"]
    assert modelled(program).counts["mispredicts"] == found
    return found


@cases(BRANCHES)
def test_share_of_misses(case, tmp_path):
    """Over these turns a coin strays by 0.0035 as a rule."""
    body, share = case
    assert misses(tmp_path, body) / TURNS == pytest.approx(share, abs=0.02 if share else 0.005)


@pytest.mark.parametrize("depth, lost", [(1, 0), (31, 0), (32, 0), (33, 1), (40, 8)])
def test_the_return_stack_holds_32(depth, lost, tmp_path):
    assert misses(tmp_path, nested(depth), 2000) - misses(tmp_path, nested(depth), 1000) == 1000 * lost


def test_direct_jumps_and_calls_never_miss(tmp_path):
    program = assemble(tmp_path, ".rept 100; jmp 1f; ud2; 1: call 1f; ud2; 1:; .endr")
    assert modelled(program, events=["mispredicts"]).counts == {"mispredicts": 0}


@pytest.mark.parametrize("start, lost", [("start_process", 0), ("start_thread", 1)])
def test_a_fork_has_its_parent_s_return_stack(start, lost, tmp_path):
    """A thread has no stack to return by, so both tasks make their own return address."""
    program = assemble(tmp_path, f"call 1f; 2: wait_for_child; end_thread; 1: {start}; push $2b; ret")
    assert modelled(program, events=["mispredicts"]).counts == {"mispredicts": lost}
