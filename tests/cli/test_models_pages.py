"""What modelled cycles charge for the first touch of a page, however the program came by it."""
import pytest

from soft_support import needs_translator
from test_models_caches import cases
from test_models_cycles import cycles

pytestmark = needs_translator

PAGES, FAULT, POPULATE = 256, 3000, 2000
FIXED, POPULATED = 0x10, 0x8000
DONTNEED, FREE = 4, 8
MOVED_TO_FIXED = 3


def mapping(flags=0, at="$0", descriptor=-1, rights=3):
    """Of 1 MiB, at %rbx."""
    flags |= 0x22 if descriptor == -1 else 0x2
    return (f"mov {at}, %rdi; mov $MIB, %esi; mov ${rights}, %edx; mov ${flags}, %r10d;"
            f"mov ${descriptor}, %r8; xor %r9d, %r9d; system_call SYS_mmap; mov %rax, %rbx;")


def on_range(call, third=0, size="MIB"):
    return f"mov %rbx, %rdi; mov ${size}, %esi; mov ${third}, %edx; system_call SYS_{call};"


def resize(old, new):
    return "xor %r10d, %r10d;" + on_range("mremap", new, old)


def move(distance):
    return (f"mov ${MOVED_TO_FIXED}, %r10d; lea {distance}(%rbx), %r8;" + on_range("mremap", "MIB")
            + "mov %rax, %rbx;")


def sweep(access="store"):
    """Its lines are all in one set, so each misses the first level."""
    return f"xor %ecx, %ecx; 1: {access} (%rbx,%rcx); add $PAGE, %ecx; cmp $MIB, %ecx; jb 1b;"


def on_descriptor(call, descriptor, size):
    return f"mov ${descriptor}, %edi; mov %rbx, %rsi; mov ${size}, %edx; system_call SYS_{call};"


def opened(path, descriptor):
    return (f'.pushsection .rodata; 9: .asciz "{path}"; .popsection; mov $9b, %edi; xor %esi, %esi;'
            f"system_call SYS_open; mov %eax, %edi; mov ${descriptor}, %esi; system_call SYS_dup2;")


def pipe(reading, writing):
    return ("mov %ebx, %edi; system_call SYS_pipe;"
            f"mov (%rbx), %edi; mov ${reading}, %esi; system_call SYS_dup2;"
            f"mov 4(%rbx), %edi; mov ${writing}, %esi; system_call SYS_dup2;")


UNMAP = on_range("munmap")
EMPTY = on_range("madvise", DONTNEED)
ANEW = mapping(FIXED, "%rbx")
SEGMENT = ("xor %edi, %edi; mov $MIB, %esi; mov $0600, %edx; system_call SYS_shmget; mov %eax, %r12d;"
           "mov %r12d, %edi; xor %esi, %esi; xor %edx, %edx; system_call SYS_shmat; mov %rax, %rbx;"
           "mov %r12d, %edi; xor %esi, %esi; system_call SYS_shmctl;")  # it goes when it is detached
OPEN_ZEROS, READ_ZEROS = opened("/dev/zero", 9), on_descriptor("read", 9, "MIB")
OPEN_FILE = opened("FOLDER/file", 9)
TO_READ, TO_READ_THERE = mapping(descriptor=9, rights=1), mapping(FIXED, "%rbx", 9, 1)
READ_VECTOR = (".pushsection .data; 8: .quad data+MIB/2, MIB/2, data, MIB/2; .popsection;"
               "mov $9, %edi; mov $8b, %esi; mov $2, %edx; system_call SYS_readv;")

# A turn, what comes before the first, and the cycles that docs/models.md gives each of 256 pages in a turn.
TURNS = {
    "pages in use": (sweep(), "", 0),
    **{f"new ones, by a {access}": (mapping() + sweep(access) + UNMAP, "", FAULT)
       for access in ["store", "load", "update"]},
    "new ones in the place of old": (ANEW + sweep(), "", FAULT),
    "untouched": (ANEW, "", 0),
    "emptied": (EMPTY + sweep(), "", FAULT),
    "only offered back": (on_range("madvise", FREE) + sweep(), "", 0),
    "cut by half and grown again": (resize("MIB", "MIB/2") + resize("MIB/2", "MIB") + sweep(), ANEW +
                                    "add $MIB, %rbx;" + UNMAP + "sub $MIB, %rbx;", FAULT / 2),
    "moved there and back": (move("2*MIB+3*PAGE") + sweep() + move("-2*MIB-3*PAGE") + sweep(), ANEW, 0),
    "moved untouched over old ones": ("add $MIB, %rbx;" + ANEW + move("-MIB") + sweep(), "", FAULT),
    "attached": (SEGMENT + sweep() + on_range("shmdt"), "", FAULT),
    "of a file, to read": (TO_READ + sweep("load") + UNMAP, OPEN_FILE, FAULT / 4),
    "and once emptied": (EMPTY + sweep("load"), OPEN_FILE + TO_READ, FAULT / 4),
    "and in the place of old": (sweep() + TO_READ_THERE + sweep("load") + ANEW, OPEN_FILE, FAULT + FAULT / 4),
    "of a file, to write": (mapping(descriptor=9) + sweep() + UNMAP, OPEN_FILE, FAULT),
    "populated": (mapping(FIXED | POPULATED, "%rbx"), "", POPULATE),
    "populated and touched": (mapping(FIXED | POPULATED, "%rbx") + sweep(), "", POPULATE),
    "read into": (READ_ZEROS, OPEN_ZEROS, 512),
    "new and read into": (ANEW + READ_ZEROS, OPEN_ZEROS, 512 + FAULT),
    "through a vector of two halves": (ANEW + READ_VECTOR, OPEN_ZEROS, 512 + FAULT),
    "and then touched": (ANEW + READ_ZEROS + sweep(), OPEN_ZEROS, 512 + FAULT),
}


def for_each_page(folder, body, prelude=""):
    few, many = (cycles(folder, body, turns, prelude) for turns in (10, 30))
    return (many - few) / 20 / PAGES


@cases(TURNS)
def test_each_page_is_paid_for_once(case, tmp_path):
    """The slack is for the calls themselves, and the misses."""
    body, prelude, expected = case
    (tmp_path / "file").write_bytes(bytes(1 << 20))
    assert 0 <= for_each_page(tmp_path, body, prelude.replace("FOLDER", str(tmp_path))) - expected < 250


def test_a_page_is_fresh_to_only_one_thread(tmp_path):
    stores = "sweep store, 1024, PAGE;"
    once = cycles(tmp_path, stores, 1)
    assert once < cycles(tmp_path, f"{stores} start_thread; {stores} end_thread", 1) < 1.2 * once


@pytest.mark.parametrize("renewal, expected", [("", 0), (ANEW, FAULT), (EMPTY, FAULT)],
                         ids=["kept", "mapped", "emptied"])
def test_pages_that_one_thread_renews_are_fresh_to_another(renewal, expected, tmp_path):
    """They are still in the worker's TLB. Each waits for the other at a pipe."""
    worker = (pipe(10, 11) + pipe(12, 13) + "start_thread; test %eax, %eax; jnz 3f;"
              f"2: {on_descriptor('read', 10, 1)} {sweep()} {on_descriptor('write', 13, 1)} jmp 2b; 3:")
    job = renewal + on_descriptor("write", 11, 1) + on_descriptor("read", 12, 1)
    assert 0 <= for_each_page(tmp_path, job, worker) - expected < 250
