"""The kernel's work that modelled cycles take in: new pages, and the bytes that a call copies."""
import pytest

import sampling
from call_graphs import record
from soft_support import needs_translator
from test_models_cycles import cycles
from test_models_sampling import function
from test_models_support import assemble, modelled

pytestmark = needs_translator

MAP = ("xor %edi, %edi; mov $MIB, %esi; mov $3, %edx; mov $0x22, %r10d; mov $-1, %r8; xor %r9d, %r9d;"
       "system_call SYS_mmap; mov %rax, %rbx;")
UNMAP = "mov %rbx, %rdi; mov $MIB, %esi; system_call SYS_munmap;"


@pytest.mark.parametrize("access", ["store", "load", "update"])
def test_fresh_pages_over_pages_in_use(access, tmp_path):
    sweep = f"xor %ecx, %ecx; 1: {access} (%rbx,%rcx); add $PAGE, %ecx; cmp $MIB, %ecx; jb 1b;"
    assert cycles(tmp_path, MAP + sweep + UNMAP, 100) > 5 * cycles(tmp_path, sweep, 100)


def test_a_page_is_fresh_to_only_one_thread(tmp_path):
    sweep = "sweep store, 1024, PAGE;"
    once = cycles(tmp_path, sweep, 1)
    assert once < cycles(tmp_path, f"{sweep} start_thread; {sweep} end_thread", 1) < 1.2 * once


def random_bytes(count, buffer="%ebx"):
    return f"mov {buffer}, %edi; mov ${count}, %esi; xor %edx, %edx; system_call SYS_getrandom"


@pytest.mark.parametrize("count, pages", [(4095, 0), (4096, 1), (65536 + 4095, 16)])
def test_each_whole_page_that_a_call_copies_takes_512_cycles(count, pages, tmp_path):
    assert (cycles(tmp_path, random_bytes(count), 100) - cycles(tmp_path, random_bytes(0), 100)
            == 100 * pages * 512)


def test_a_call_that_fails_copies_nothing(tmp_path):
    assert cycles(tmp_path, random_bytes(65536, "$0"), 100) == cycles(tmp_path, random_bytes(0, "$0"), 100)


def test_a_call_costs_what_it_has_copied_and_not_what_it_had_room_for(tmp_path):
    def reading(room):
        return cycles(tmp_path, "mov $9, %edi; mov %ebx, %esi; mov $8192, %edx; system_call SYS_write;"
                                f"mov $8, %edi; mov ${room}, %edx; system_call SYS_read", 100,
                      "mov %ebx, %edi; system_call SYS_pipe;"
                      "mov (%rbx), %edi; mov $8, %esi; system_call SYS_dup2;"
                      "mov 4(%rbx), %edi; mov $9, %esi; system_call SYS_dup2;")

    assert reading("MIB") == reading(8192) > 100 * 4 * 512


def test_samples_take_in_the_copies(tmp_path):
    program = assemble(tmp_path, f"repeat 100; {random_bytes(65536)}; done")
    total = modelled(program, events=["cycles"]).counts["cycles"]
    assert sampling.record(tmp_path, "--soft", "-e", "cycles", "-c", 1000, program)[1] == total // 1000 > 819


def test_the_samples_of_a_copy_have_the_stack_of_its_call(tmp_path):
    frame = "push %rbp; mov %rsp, %rbp;"
    program = assemble(tmp_path, function("outer", "xor %ebp, %ebp; repeat 100; call reader; call other;"
                                                   "done; exit_with 0")
                       + function("reader", f"{frame} call inner; leave; ret")
                       + function("inner", f"{frame} {random_bytes('MIB')}; jmp 1f; 1: leave; ret")
                       + function("other", f"{frame} mov $200, %ecx; 1: dec %ecx; jnz 1b; leave; ret"))
    path, _, _ = sampling.record(tmp_path, "--soft", "-e", "cycles", "-c", 100_000, "-g", program)
    chains = [chain[:3] for chain in sampling.perf_chains(path) if chain[0] == "inner"]
    assert len(chains) > 125 and all(chain == ["inner", "reader", "outer"] for chain in chains)


def test_a_copy_counts_in_the_function_that_made_the_call(tmp_path):
    def own_cycles(count):
        program = assemble(tmp_path, function("outer", "repeat 100; call inner; done; exit_with 0")
                           + function("inner", random_bytes(count) + "; ret"))
        rows = record(program, events=["cycles"]).rows("cycles")
        return rows["outer"][0], rows["inner"][0]

    (outer, inner), (outer_without, inner_without) = own_cycles(65536), own_cycles(0)
    assert (outer - outer_without, inner - inner_without) == (0, 100 * 16 * 512)
