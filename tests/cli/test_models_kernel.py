"""The kernel's work that modelled cycles take in: dear calls, and the bytes that a call copies."""
import socket

import pytest

import sampling
from call_graphs import record
from soft_support import needs_translator
from test_models_caches import cases
from test_models_cycles import cycles
from test_models_pages import FAULT, UNMAP, mapping, on_descriptor, pipe
from test_models_sampling import function
from test_models_support import assemble, modelled

pytestmark = needs_translator


def path_in(register, path):
    return f'.pushsection .rodata; 9: .asciz "{path}"; .popsection; mov $9b, {register};'


def on_path(call, path, second=0):
    return f"{path_in('%edi', path)} mov ${second}, %esi; mov $0700, %edx; system_call SYS_{call};"


def status_at(path, flags):
    return (f"mov $-100, %edi; {path_in('%esi', path)} mov %ebx, %edx; mov ${flags}, %r10d;"
            "system_call SYS_newfstatat;")


CLOSE = "mov %eax, %edi; system_call SYS_close;"
WAIT = "mov $-1, %edi; xor %esi, %esi; xor %edx, %edx; xor %r10d, %r10d; system_call SYS_wait4;"
CHILD_ENDS = "test %eax, %eax; jnz 1f; end_thread; 1:"

# The calls of a turn, how many they are, and the cycles that docs/models.md gives them on top of 900 each.
JOBS = {
    "a plain call": ("system_call SYS_getppid", 1, 0),
    "the status of a path": (status_at(".", 0), 1, 2000),
    "and of a descriptor": (status_at("", 0x1000), 1, 0),
    "a name that is not there": (on_path("access", "FOLDER/absent"), 1, 2000),
    "a file opened": (on_path("open", "FOLDER/program") + CLOSE, 2, 2000),
    "or opened to append": (on_path("open", "FOLDER/log", 0x441) + CLOSE, 2, 2000),
    "or emptied": (on_path("open", "FOLDER/log", 0x241) + CLOSE, 2, 20_000),
    "a folder opened": (on_path("open", "FOLDER", 0x10000) + CLOSE, 2, 2000),
    "one made and removed": (on_path("mkdir", "FOLDER/new") + on_path("rmdir", "FOLDER/new"), 2, 40_000),
    "one that is there already": (on_path("mkdir", "FOLDER"), 1, 2000),
    "a link that is none": (on_path("readlink", "FOLDER", "data"), 1, 2000),
    "a mode changed": (on_path("chmod", "FOLDER", 0o700), 1, 2000),
    "an attribute that is not there": (on_path("getxattr", "FOLDER", "data"), 1, 2000),
    "a path that cannot be read": ("xor %edi, %edi; system_call SYS_chdir", 1, 0),
    "asking where the heap ends": ("xor %edi, %edi; system_call SYS_brk", 1, 0),
    "a mapping": (mapping() + UNMAP, 2, 8000),
    "one that is refused": ("mov $1, %edi; system_call SYS_munmap", 1, 0),
    "a socket": ("mov $1, %edi; mov $1, %esi; xor %edx, %edx; system_call SYS_socket;" + CLOSE, 2, 10_000),
    "a fork": ("system_call SYS_fork;" + CHILD_ENDS + WAIT, 3, 400_000),
    "a vfork": ("system_call SYS_vfork;" + CHILD_ENDS + WAIT, 3, 70_000),
}


@cases(JOBS)
def test_dear_calls_cost_more(case, tmp_path):
    """The slack is for the program's own instructions, and a new child's first fetches."""
    body, calls, extra = case
    few, many = (cycles(tmp_path, body.replace("FOLDER", str(tmp_path)), turns) for turns in (10, 30))
    assert (many - few) / 20 == pytest.approx(900 * calls + extra, abs=50, rel=0.01)


def test_a_connection_that_is_still_under_way_is_paid_for(tmp_path):
    """The socket does not block. An address of one byte is refused."""
    def connecting(address_size):
        return cycles(tmp_path, "mov $2, %edi; mov $0x801, %esi; xor %edx, %edx; system_call SYS_socket;"
                                f"mov %eax, %edi; mov %ebx, %esi; mov ${address_size}, %edx;"
                                "system_call SYS_connect; system_call SYS_close", 20,
                      f"movw $2, (%rbx); movw ${socket.htons(port)}, 2(%rbx); movl $0x100007f, 4(%rbx);")

    with socket.create_server(("127.0.0.1", 0), backlog=64) as server:
        port = server.getsockname()[1]
        assert connecting(16) - connecting(1) == 20 * 10_000


def random_bytes(count, buffer="%ebx"):
    return f"mov {buffer}, %edi; mov ${count}, %esi; xor %edx, %edx; system_call SYS_getrandom"


@pytest.mark.parametrize("count, pages, fresh", [(4095, 0, 1), (4096, 1, 1), (65536 + 4095, 16, 17)])
def test_each_whole_page_that_a_call_copies_takes_512_cycles(count, pages, fresh, tmp_path):
    assert (cycles(tmp_path, random_bytes(count), 100) - cycles(tmp_path, random_bytes(0), 100)
            == 100 * pages * 512 + fresh * FAULT)


def test_a_call_that_fails_copies_nothing(tmp_path):
    assert cycles(tmp_path, random_bytes(65536, "$0"), 100) == cycles(tmp_path, random_bytes(0, "$0"), 100)


def test_a_call_costs_what_it_has_copied_and_not_what_it_had_room_for(tmp_path):
    def reading(room):
        return cycles(tmp_path, on_descriptor("write", 9, 8192) + on_descriptor("read", 8, room), 100,
                      pipe(8, 9))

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
    assert (outer - outer_without, inner - inner_without) == (0, 100 * 16 * 512 + 16 * FAULT)
