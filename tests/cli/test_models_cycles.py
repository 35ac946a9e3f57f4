"""What any good model of cycles must put in order. The factors are well short of a real processor's."""
import pytest

from soft_support import needs_translator
from test_models_caches import cases
from test_models_support import assemble, modelled, need_cpu_flag

pytestmark = needs_translator

TURNS = 20_000
FOUR = ["%r8", "%r9", "%r10", "%r11"]
ONE = ["%r8"] * 4
ANYWHERE = "random 19; shl $6, %eax;"  # a line of the 32 MiB
NEARBY = "random 8; shl $6, %eax;"  # of 16 KiB
IN_LAST_LEVEL = "random 12; shl $6, %eax;"
CHASE = "add (%rbx,%rax), %r15"  # adds 0, but the next address waits for it
GATHER = "add (%rbx,%rax), %r8"


def each(instruction, operands):
    return "".join(instruction.format(operand) + ";" for operand in operands)


def divide(instruction):
    return f"mov $1000003, %eax; add %r8d, %eax; xor %edx, %edx; {instruction}; mov %edx, %r8d"


# A turn of the slow way, one of the quick way, and the least factor between them.
ORDERS = {
    "division over multiplication": (divide("div %r13d"), divide("mul %r13d"), 1.5),
    "long division over multiplication": (divide("div %r13"), divide("mul %r13"), 1.5),
    "multiplication over addition": (each("imul %r13, {}", ONE), each("add %r13, {}", ONE), 2),
    "floating division over multiplication": ("divsd %xmm1, %xmm0", "mulsd %xmm1, %xmm0", 2),
    "a root over a sum": ("sqrtsd %xmm0, %xmm0", "addsd %xmm0, %xmm0", 2),
    "long double over double": ("fld1; fmul %st, %st; fld1; faddp; fstpt (%rbx)",
                                "movapd %xmm1, %xmm0; mulsd %xmm0, %xmm0; addsd %xmm1, %xmm0;"
                                "movsd %xmm0, (%rbx)", 2),
    "one chain over four": (each("imul %r13, {}", ONE), each("imul %r13, {}", FOUR), 2),
    "one floating chain over four": (each("addsd %xmm8, %xmm{}", "0000"), each("addsd %xmm8, %xmm{}", "0123"),
                                     2),
    "one chain over four, across blocks": (each("imul %r13, {}; jmp 1f; 1: nop", ONE),
                                           each("imul %r13, {}; jmp 1f; 1: nop", FOUR), 1.3),
    "a chain over one that zeroing breaks": (each("imul %r13, {}", ONE) + "xor %r13d, %r8d",
                                             each("imul %r13, {}", ONE) + "xor %r8d, %r8d", 1.5),
    "a chain through memory over one in a register": (each("add %r13, {}", ["(%rbx)"] * 4),
                                                      each("add %r13, {}", ONE), 1.2),
    "a chain of loads over separate ones": (each("mov (%rbx,%r8), {}", ONE),
                                            each("mov (%rbx,%r12), {}", FOUR), 3),
    "more work over less": (each("add %r13, {}", FOUR * 8), each("add %r13, {}", FOUR * 2), 2),
    "a chase over a stream": (ANYWHERE + CHASE, "random 19; add $64, %r12; add (%rbx,%r12), %r15", 4),
    "a chase over misses that overlap": (ANYWHERE + CHASE, ANYWHERE + GATHER, 2),
    "scattered misses over a stream": (ANYWHERE + GATHER, ANYWHERE + "add $64, %r12; add (%rbx,%r12), %r8",
                                       1.2),
    "a chase in memory over one in the caches": (ANYWHERE + CHASE, IN_LAST_LEVEL + CHASE, 2),
    "and that over one in the first level": (IN_LAST_LEVEL + CHASE, NEARBY + CHASE, 1.3),
    "columns over rows": ("add $PAGE+64, %r12; and $32*MIB-8, %r12; add (%rbx,%r12), %r8",
                          "add $8, %r12; and $32*MIB-8, %r12; add (%rbx,%r12), %r8", 3),
    "a coin over a steady branch": ("random 1; test %eax, %eax; jz 1f; nop; 1:",
                                    "random 1; test %r13d, %r13d; jz 1f; nop; 1:", 1.5),
    "a coin over a conditional move": ("random 1; test %eax, %eax; jz 1f; mov %r13, %r8; 1:",
                                       "random 1; test %eax, %eax; cmovnz %r13, %r8", 1.5),
    "a big copy over a small one": ("strings 8192; rep movsb", "strings 512; rep movsb", 3),
    "a big fill over a small one": ("strings 1024; rep stosq", "strings 64; rep stosq", 3),
    "a scan over a fill": ("xor %eax, %eax; strings 512; repe scasb",
                           "xor %eax, %eax; strings 512; rep stosb", 3),
    "locked over plain": ("lock incq (%rbx)", "incq (%rbx)", 1.2),
    "an exchange over a store": ("xchg %rax, (%rbx)", "mov %rax, (%rbx)", 2),
    "a system call over a call": ("system_call SYS_getppid", "call 1f; jmp 2f; 1: ret; 2:", 10),
}


def cycles(folder, body, turns=TURNS, prelude=""):
    program = assemble(folder, "xor %r8d, %r8d; xor %r12d, %r12d; mov $7, %r13d; cvtsi2sd %r13, %xmm1;"
                               f"{prelude} repeat {turns}; {body}; done")
    return modelled(program, events=["cycles"]).counts["cycles"]


@cases(ORDERS)
def test_order(case, tmp_path):
    """The pages are touched beforehand, or their faults would drown the rest."""
    slow, quick, factor = case
    prelude = "sweep store, 8192, PAGE;"
    start = cycles(tmp_path, "", 1, prelude)
    slow, quick = (cycles(tmp_path, body, prelude=prelude) - start for body in (slow, quick))
    assert slow > factor * quick > 0


@pytest.mark.parametrize("body", [
    each("add %r13, {}", FOUR), each("imul %r13, {}", ONE), "sweep load, 9, PAGE", "strings 100; rep movsb",
], ids=["sums", "chain", "misses", "copies"])
def test_twice_the_turns_take_twice_the_cycles(body, tmp_path):
    assert cycles(tmp_path, body, 100_000) == pytest.approx(2 * cycles(tmp_path, body, 50_000), rel=0.02)


def test_a_chain_of_sums_takes_a_cycle_each(tmp_path):
    """That is what a cycle is, on any processor."""
    assert cycles(tmp_path, "add %r13, %r8;" * 50) == pytest.approx(50 * TURNS, rel=0.1)


def each_turn(folder, body):
    return (cycles(folder, body, 2 * TURNS) - cycles(folder, body)) / TURNS


@pytest.mark.parametrize("count, ahead, singly", [(512, 1, True), (512, 63, True), (512, 64, False),
                                                  (512, 0, False), (512, -1, False), (32, 32, False)])
def test_a_copy_that_treads_on_its_source_goes_byte_by_byte(count, ahead, singly, tmp_path):
    """That takes 2 cycles for each, in place of 1 for 32."""
    near, apart = (each_turn(tmp_path, f"strings {count}, 64, {64 + distance}; rep movsb")
                   for distance in (ahead, 1024))
    assert near - apart == pytest.approx(singly * count * (2 - 1 / 32), abs=0.1)


@pytest.mark.parametrize("instruction, each_element", [("vpgatherdd (%rbx,%{0}mm2), %{0}mm3{{%k1}}", 0.5),
                                                       ("vpscatterdd %{0}mm3, (%rbx,%{0}mm2){{%k1}}", 1)],
                         ids=["gather", "scatter"])
def test_a_gather_or_a_scatter_costs_by_its_elements(instruction, each_element, tmp_path):
    need_cpu_flag("avx512vl")
    four, sixteen = (each_turn(tmp_path, f"kxnorw %k0, %k0, %k1; vpxor %xmm3, %xmm3, %xmm3;"
                                         f"{instruction.format(width)}") for width in "xz")
    assert sixteen - four == pytest.approx(12 * each_element, abs=0.1)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_streams_from_the_middle_cache_cost_the_same_side_by_side(count, tmp_path):
    def walking(offsets, size):
        loads = each("load {}(%rbx,%r12)", offsets)
        return each_turn(tmp_path, f"add ${size // 2048}, %r12; cmp ${size}, %r12; cmove %r8, %r12; {loads}")

    apart = walking(range(0, count << 17, 1 << 17), 1 << 17)
    assert apart == pytest.approx(walking(range(0, count * 64, 64), count << 17), rel=0.05)


def test_widening_a_number_costs_what_a_sum_does(tmp_path):
    assert cycles(tmp_path, "movslq %r13d, %r8; movsbl %r13b, %r9d") == cycles(tmp_path, "not %r8; not %r9")


def test_code_that_does_not_fit_over_code_that_does(tmp_path):
    def hops(count):
        program = assemble(tmp_path, f"hop {count}, 64, {(1 << 19) // count}")
        return modelled(program, events=["cycles"]).counts["cycles"]

    assert hops(4096) > 1.3 * hops(256)
