"""The modelled caches and TLB against cases worked out by hand.

By default a first level has 64 sets of 8 lines, so lines a page apart compete. The last has 8192 sets of
16, so there it is lines 512 KiB apart. The TLB has 256 sets of 8, and pages 1 MiB apart compete.
"""
from itertools import product

import pytest

from soft_support import needs_translator
from test_models_support import assemble, assert_counts, modelled, need_cpu_flag

pytestmark = needs_translator

NO_DATA = dict.fromkeys(["Dr", "D1mr", "DLmr", "TLB", "Dw", "D1mw", "DLmw"], 0)
STACK = "lea PAGE(%rbx), %rsp;"


def loads(*counts):
    """How many, and their misses in the first level, the last and the TLB."""
    return dict(zip(["Dr", "D1mr", "DLmr", "TLB"], counts))


def stores(*counts):
    return dict(zip(["Dw", "D1mw", "DLmw"], counts))


def pages(*numbers):
    """Loads from the first set, one after another in one block."""
    return "".join(f"load {number}*PAGE(%rbx);" for number in numbers)


def on_page(call, offset, third=0):
    return f"lea {offset}(%rbx), %rdi; mov $PAGE, %esi; mov ${third}, %edx; system_call SYS_{call};"


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=[name.replace(" ", "_") for name in table])


REPLACEMENT = {
    "cold lines": ("sweep load, 100, 64", loads(100, 100, 100, 2)),
    "each word of cold lines": ("sweep load, 800, 8", loads(800, 100, 100, 2)),
    "downwards": ("sweep load, 800, -8, 1, 6392", loads(800, 100, 100, 2)),
    "all that fits": ("sweep load, 512, 64, 10", loads(5120, 512, 512, 8)),
    "one line more spoils one set": ("sweep load, 513, 64, 10", loads(5130, 504 + 9 * 10, 513, 9)),
    "twice what fits": ("sweep load, 1024, 64, 10", loads(10240, 10240, 1024, 16)),
    "eight in a set": ("sweep load, 8, PAGE, 1000", loads(8000, 8, 8, 8)),
    "nine in a set": ("sweep load, 9, PAGE, 1000", loads(9000, 9000, 9, 9)),
    "eight in a set in one block": (f"repeat 1000; {pages(*range(8))} done", loads(8000, 8, 8, 8)),
    "nine in a set in one block": (f"repeat 1000; {pages(*range(9))} done", loads(9000, 9000, 9, 9)),
    "a line is evicted within its block": (f"repeat 1000; {pages(*range(9), 0)} done",
                                           loads(10000, 9001, 9, 9)),
    "a hit renews a line": (pages(*range(8), 0, 8, 0), loads(11, 9, 9, 9)),
    "and the next oldest goes": (pages(*range(8), 0, 8, 1), loads(11, 10, 9, 9)),
    "a store renews it too": (pages(*range(8)) + "store (%rbx);" + pages(8, 0),
                              loads(10, 9, 9, 9) | stores(1, 0, 0)),
    "the later of two uses decides": (pages(0, 1, 0) + "sweep load, 7, PAGE, 1, 2*PAGE;" + pages(0, 1),
                                      loads(12, 10, 9, 9)),
    "a hot line outlasts a stream": (
        "mov %rbx, %rsi; repeat 1000; load (%rbx); add $PAGE, %rsi; load (%rsi); done",
        loads(2000, 1001, 1001, 1001)),
    "stores allocate": ("sweep store, 100, 64; sweep load, 100, 64", loads(100) | stores(100, 100, 100)),
    "stores hit what was loaded": ("sweep load, 100, 64; sweep store, 100, 64",
                                   loads(100, 100, 100, 2) | stores(100)),
    "nine stores in a set": ("sweep store, 9, PAGE, 100", stores(900, 900, 9)),
    "updates miss as loads": ("sweep update, 9, PAGE, 100", loads(900, 900, 9, 9) | stores(900)),
    "a store and then a load of one line": ("store (%rbx); load 8(%rbx)", loads(1) | stores(1, 1, 1)),
    "the last level holds 8 MiB": ("sweep load, 131072, 64, 2", loads(262144, 262144, 131072, 2048)),
    "and not 9": ("sweep load, 147456, 64, 2", loads(294912, 294912, 294912, 2 * 2304)),
    "sixteen in a set of the last level": ("sweep load, 16, MIB/2, 100", loads(1600, 1600, 16, 16)),
    "seventeen there": ("sweep load, 17, MIB/2, 100", loads(1700, 1700, 1700, 8 + 9 * 100)),
    "seventeen stores there": ("sweep store, 17, MIB/2, 100", stores(1700, 1700, 1700)),
    "a hit in the last level renews a line": (
        "sweep load, 16, MIB/2; load (%rbx); sweep load, 8, MIB/2, 1, 8*MIB; load (%rbx)",
        loads(26, 26, 24, 24)),
    "a hit in the first level does not renew it there": (
        "mov %rbx, %rsi; repeat 16; load (%rbx); add $MIB/2, %rsi; load (%rsi); done;"
        "sweep load, 8, PAGE, 1, PAGE; load (%rbx)", loads(41, 26, 26, 26)),
    "eight pages in a set of the TLB": ("sweep load, 8, MIB; sweep load, 8, MIB, 1, 64",
                                        loads(16, 16, 16, 8)),
    "nine pages there": ("sweep load, 9, MIB, 100", loads(900, 900, 9, 900)),
    "the TLB is not asked on a hit": ("sweep load, 9, MIB+64, 100", loads(900, 9, 9, 9)),
    "the TLB renews a page": ("sweep load, 8, MIB; load 64(%rbx); load 8*MIB(%rbx); load 128(%rbx)",
                              loads(11, 11, 11, 9)),
    "stores fill the TLB": ("store (%rbx); load 64(%rbx)", loads(1, 1, 1, 0) | stores(1, 1, 1)),
    "one page more than the TLB holds": ("sweep load, 2049, PAGE; sweep load, 2049, PAGE, 1, 64",
                                         loads(4098, 4098, 4098, 2049 + 9)),
}

STRADDLES = {
    "two cold lines are one miss": ("load 60(%rbx)", loads(1, 1, 1, 1)),
    "and both come in": ("load 60(%rbx); load (%rbx); load 64(%rbx)", loads(3, 1, 1, 1)),
    "only the first is cold": ("load 64(%rbx); load 60(%rbx)", loads(2, 2, 2, 1)),
    "only the second is cold": ("load (%rbx); load 60(%rbx)", loads(2, 2, 2, 1)),
    "neither is": ("load (%rbx); load 64(%rbx); load 60(%rbx)", loads(3, 2, 2, 1)),
    "only the first is cold, in hot code": (
        "lea PAGE(%rbx), %rsi; lea -4(%rsi), %rdi; repeat 999; cmp $1, %r14d; cmove %rdi, %rsi; load (%rsi);"
        "done", loads(999, 2, 2, 2)),
    "a store": ("store 60(%rbx); load (%rbx); load 64(%rbx)", loads(2) | stores(1, 1, 1)),
    "an update": ("update 60(%rbx); store 64(%rbx)", loads(1, 1, 1, 1) | stores(2)),
    "two pages": ("load PAGE-4(%rbx); load (%rbx); load PAGE+64(%rbx)", loads(3, 3, 3, 1)),
    "every boundary": ("sweep load, 1024, 64, 3, 60", loads(3072, 3072, 1024, 17)),
    "each byte": ("sweep load, 6400, 1", loads(6400, 101, 101, 2)),
    "neighbours in two lines": ("lea 48(%rbx), %rsi; load (%rsi); load 8(%rsi); load 16(%rsi)",
                                loads(3, 2, 2, 1)),
    "neighbours that leave out a line": ("load 56(%rbx); load 128(%rbx); store 64(%rbx)",
                                         loads(2, 2, 2, 1) | stores(1, 1, 1)),
}

DONTNEED, WILLNEED, MOVED_TO_FIXED = 4, 3, 3
FULL_SET = "sweep load, 8, MIB;"
DROPS = {
    "the TLB drops an emptied page": (pages(0) + on_page("madvise", 0, DONTNEED) + "load 64(%rbx)",
                                      loads(2, 2, 2, 2)),
    "but no other": (pages(1) + on_page("madvise", 0, DONTNEED) + "load PAGE+64(%rbx)", loads(2, 2, 2, 1)),
    "nor on other advice": (pages(0) + on_page("madvise", 0, WILLNEED) + "load 64(%rbx)", loads(2, 2, 2, 1)),
    "an unmapped page makes room": (FULL_SET + on_page("munmap", "7*MIB") + "load 8*MIB(%rbx); load 64(%rbx)",
                                    loads(10, 10, 10, 9)),
    "and so does one that moves": (
        FULL_SET + f"mov ${MOVED_TO_FIXED}, %r10d; lea PAGE(%rbx), %r8;" + on_page("mremap", "7*MIB", "PAGE")
        + "load 8*MIB(%rbx); load 64(%rbx)", loads(10, 10, 10, 9)),
}

# A register can number a bit far from the address, and on either side of it.
BITS = {
    "a constant bit stays in its word": ("btq $255, 56(%rbx); store 64(%rbx)",
                                         loads(1, 1, 1, 1) | stores(1, 1, 1)),
    "one that a register numbers does not": ("mov $8*PAGE+7, %eax; bt %rax, (%rbx); store PAGE(%rbx)",
                                             loads(1, 1, 1, 1) | stores(1)),
    **{f"{name} is signed": (f"mov ${number}, %rax; bts {name}, PAGE(%rbx); store PAGE-64(%rbx)",
                             loads(1, 1, 1, 1) | stores(2))
       for name, number in [("%rax", -1), ("%eax", 0x7ffffffff), ("%ax", 0x7ffff)]},
    "the whole word is read": ("mov $64, %eax; bt %rax, 52(%rbx); store (%rbx); store 64(%rbx)",
                               loads(1, 1, 1, 1) | stores(2)),
    "beside an index": ("mov $512, %r9d; mov $16, %r11d; lock btr %r9, (%rbx,%r11,8); store 192(%rbx)",
                        loads(1, 1, 1, 1) | stores(2)),
    "at a fixed address": ("mov $1024, %r11d; btc %r11d, data(%rip); store 128(%rbx)",
                           loads(1, 1, 1, 1) | stores(2)),
    "in hot code": ("xor %r10d, %r10d; repeat 1000; bt %r10, (%rbx); add $512, %r10; done",
                    loads(1000, 1000, 1000, 16)),
    "among uses of the same registers": (
        "repeat 1000; load (%rbx); bt %rbx, -0x2000000+MIB(%rbx); load 8(%rbx); load 16(%rbx); done",
        loads(4000, 2, 2, 2)),
}

KINDS = {
    "pushes": (STACK + "repeat 80; push %rax; done", stores(80, 10, 10)),
    "pushes in one block": (STACK + ".rept 80; push %rax; .endr", stores(80, 10, 10)),
    "pops": (STACK + ".rept 80; pop %rax; .endr", loads(80, 10, 10, 1)),
    "a push is below the pointer": (STACK + "push %rax; load PAGE-64(%rbx)", loads(1) | stores(1, 1, 1)),
    "a pop is at it": (STACK + "pop %rax; store PAGE(%rbx)", loads(1, 1, 1, 1) | stores(1)),
    "short pushes": (STACK + ".rept 64; push %ax; .endr", stores(64, 2, 2)),
    "the flags": (STACK + "pushf; popf", loads(1) | stores(1, 1, 1)),
    "a call and its return": (STACK + "call 1f; jmp 2f; 1: ret; 2: load PAGE-8(%rbx)",
                              loads(2) | stores(1, 1, 1)),
    "a return that drops arguments": (STACK + "call 1f; jmp 2f; 1: ret $128; 2: push %rax;"
                                      "load PAGE+64(%rbx)", loads(2) | stores(2, 2, 2)),
    "a call through memory": (STACK + "call *1f(%rip); .data; 1: .quad 2f; .text; 2:",
                              loads(1, 1, 1, 1) | stores(1, 1, 1)),
    "a jump through memory": ("jmp *1f(%rip); .data; 1: .quad 2f; .text; 2:", loads(1, 1, 1, 1)),
    "a push from memory": (STACK + "push (%rbx)", loads(1, 1, 1, 1) | stores(1, 1, 1)),
    "a pop to memory": (STACK + "pop (%rbx)", loads(1, 1, 1, 1) | stores(1, 1, 1)),
    "a push from the stack uses the old pointer": (STACK + "push (%rsp)",
                                                   loads(1, 1, 1, 1) | stores(1, 1, 1)),
    "a pop to the stack uses the new pointer": (STACK + "pop 56(%rsp)", loads(1, 1, 1, 1) | stores(1, 1, 1)),
    "a pop of the pointer itself": (STACK + "push %rbx; pop %rsp; pop %rax; store (%rbx)",
                                    loads(2, 1, 1, 0) | stores(2, 1, 1)),
    "leave": (STACK + "mov %rbx, %rbp; leave; store (%rbx); store 56(%rsp); load 64(%rbx)",
              loads(2, 1, 1, 1) | stores(2, 1, 1)),
    "enter": (STACK + "enter $120, $0; push %rax; load PAGE-8(%rbx); load PAGE-136(%rbx)",
              loads(2) | stores(2, 2, 2)),
    "a table of bytes": ("mov $200, %eax; xlat; store 200(%rbx)", loads(1, 1, 1, 1) | stores(1)),
    "a comparison only loads": ("cmp %rax, (%rbx); test %rax, 64(%rbx)", loads(2, 2, 2, 1)),
    "a conditional move always loads": ("xor %eax, %eax; cmovne (%rbx), %rax", loads(1, 1, 1, 1)),
    "a condition is only stored": ("sete (%rbx)", stores(1, 1, 1)),
    "atomic updates": ("xchg %rax, (%rbx); lock incq 64(%rbx); lock cmpxchg %rcx, 128(%rbx)",
                       loads(3, 3, 3, 1) | stores(3)),
    "single string instructions": ("strings 0; movsq; lodsq; stosq; cmpsq",
                                   loads(4, 1, 1, 1) | stores(2, 1, 1)),
    "addresses that are only named": ("lea (%rbx), %rax; nopl (%rbx); store (%rbx)", stores(1, 1, 1)),
    "prefetches": ("prefetcht0 (%rbx); prefetchnta 64(%rbx); prefetchw 128(%rbx); sweep load, 3, 64",
                   loads(3, 3, 3, 1)),
    "a base that changes in the block": ("load (%rbx); add $64, %rbx; load (%rbx); sub $64, %rbx;"
                                         "load 64(%rbx)", loads(3, 2, 2, 1)),
    "a base that is loaded": ("lea 64(%rbx), %rax; store (%rbx); mov (%rbx), %rbx; load (%rbx)",
                              loads(2, 1, 1, 0) | stores(1, 1, 1)),
    "a base whose second byte changes": ("load (%rbx); mov $1, %bh; load (%rbx)", loads(2, 2, 2, 1)),
    "a base that changes unnamed": ("mov %rbx, %rdx; load (%rdx); mov $1 << 32, %rax; add $64, %rbx;"
                                    "shl $32, %rbx; mul %rbx; load (%rdx)", loads(2, 2, 2, 1)),
    "a base that the short exchange changes": ("mov %rbx, %r8; lea 64(%rbx), %rax; mov (%r8), %ecx;"
                                               "xchg %rax, %r8; mov (%r8), %ecx", loads(2, 2, 2, 1)),
    "a base that a system call changes": (
        "xor %eax, %eax; mov 64(%rbx,%rax), %rcx; mov $-1, %edi; system_call SYS_close;"
        "mov 64(%rbx,%rax), %cl", loads(2, 2, 2, 1)),
    "the kernel's accesses are unseen": ("mov %rbx, %rdi; system_call SYS_uname; load (%rbx)",
                                         loads(1, 1, 1, 1)),
    "a load that faults is made once": ("catch 11, protect data+PAGE, 3; protect data+PAGE, 0;"
                                        "load (%rbx); load PAGE(%rbx); load PAGE+64(%rbx)",
                                        loads(3, 3, 3, 2)),
}

WARM = "sweep load, 100, 64;"
TASKS = {
    "a thread starts cold": (WARM + "start_thread;" + WARM + "end_thread", loads(300, 200, 200, 4)),
    "threads do not evict each other's lines": (
        "start_thread; test %eax, %eax; jz 1f; sweep load, 512, 64, 500; end_thread;"
        "1: sweep load, 512, 64, 500, MIB; end_thread", loads(512000, 1024, 1024, 16)),
    "a fork starts warm": (WARM + "start_process;" + WARM + "wait_for_child", loads(300, 100, 100, 2)),
    "and keeps what it loads to itself": ("start_process; wait_for_child;" + WARM, loads(200, 200, 200, 4)),
    "a fork in a thread copies that thread": (
        "start_thread; test %eax, %eax; jz 1f; end_thread; 1:" + WARM + "start_process;" + WARM
        + "wait_for_child; end_thread", loads(300, 100, 100, 2)),
    "exec starts cold": (WARM + "exec_once", loads(202, 202, 202, 6)),
}


@cases(REPLACEMENT | STRADDLES | DROPS | BITS | KINDS | TASKS)
def test_data(case, tmp_path):
    body, expected = case
    assert_counts(assemble(tmp_path, body), NO_DATA | expected)


def test_a_fatal_fault_keeps_the_accesses_before_it(tmp_path):
    program = assemble(tmp_path, "load (%rbx); store 64(%rbx); load 0; load 128(%rbx)")
    assert_counts(program, loads(1, 1, 1, 1) | stores(1, 1, 1), status=139)


INDICES = (".pushsection .data; narrow: .long 0, 16, 32, 48, -16, 0, 1, 15, 64, 80, 96, 112, 0, 0, 0, 0;"
           "wide: .quad 0, 8, -8, 1, 16, 24, 32, 40; .popsection; lea 1024(%rbx), %r11;")
ONES = "vpcmpeqd %ymm1, %ymm1, %ymm1;"
MASK = "kxnorw %k1, %k1, %k1;"

# The flag that it needs, how to load the indices, the instruction, its elements, and their lines.
GATHERS = {
    "eight": ("avx2", "vmovdqu narrow, %ymm12", ONES + "vpgatherdd %ymm1, (%r11,%ymm12,4), %ymm0", 8, 5),
    "two": ("avx2", "vmovdqu narrow, %ymm4", ONES + "vpgatherdq %xmm1, 8(%r11,%xmm4,4), %xmm0", 2, 2),
    "wide indices": ("avx2", "vmovdqu wide, %ymm2", ONES + "vgatherqpd %ymm1, (%r11,%ymm2,8), %ymm0", 4, 3),
    "no base": ("avx2", "vmovdqu wide, %ymm2", ONES + "vpgatherqd %xmm1, data+64(,%ymm2,8), %xmm0", 4, 3),
    "sixteen": ("avx512f", "vmovdqu32 narrow, %zmm27", MASK + "vpgatherdd (%r11,%zmm27,4), %zmm0{%k1}",
                16, 9),
}


@cases(GATHERS)
def test_a_gather_loads_each_element(case, tmp_path):
    flag, indices, gather, elements, lines = case
    need_cpu_flag(flag)
    before = modelled(assemble(tmp_path, f"{INDICES} {indices}")).counts
    program = assemble(tmp_path, f"{INDICES} {indices}; repeat 300; {gather}; done")
    assert_counts(program, dict(Dr=before["Dr"] + 300 * elements, D1mr=before["D1mr"] + lines))


GEOMETRIES = {
    "one set holds any eight": ("--D1=512,8,64", "sweep load, 8, 64, 100", loads(800, 8, 8)),
    "one set does not hold nine": ("--D1=512,8,64", "sweep load, 9, 64, 100", loads(900, 900, 9)),
    "a straddle in one set": ("--D1=128,2,64", "load 60(%rbx); load 128(%rbx); load 64(%rbx); load (%rbx)",
                              loads(4, 3, 2)),
    "one line": ("--D1=64,1,64", "repeat 100; load (%rbx); load 64(%rbx); load 72(%rbx); load 8(%rbx); done",
                 loads(400, 201, 2)),
    "a straddle with one line": ("--D1=64,1,64", "repeat 100; load 60(%rbx); done", loads(100, 100, 1)),
    "one way holds a row": ("--D1=4096,1,64", "sweep load, 64, 64, 100", loads(6400, 64, 64)),
    "one way does not hold two": ("--D1=4096,1,64", "sweep load, 2, PAGE, 100", loads(200, 200, 2)),
    "twelve ways hold twelve": ("--D1=49152,12,64", "sweep load, 12, PAGE, 100", loads(1200, 12, 12)),
    "twelve ways do not hold thirteen": ("--D1=49152,12,64", "sweep load, 13, PAGE, 100",
                                         loads(1300, 1300, 13)),
    "twelve ways renew a line": ("--D1=49152,12,64", pages(*range(12), 0, 12, 0, 1), loads(16, 14, 13)),
    "64 ways hold 64": ("--D1=4096,64,64", "sweep load, 64, 64, 10", loads(640, 64, 64)),
    "64 ways do not hold 65": ("--D1=4096,64,64", "sweep load, 65, 64, 10", loads(650, 650, 65)),
    "a large first level": ("--D1=1048576,8,64", "sweep load, 16384, 64, 3", loads(49152, 16384, 16384)),
    "short lines": ("--D1=32768,8,16", "sweep load, 800, 8", loads(800, 400, 100)),
    "short lines in one block": ("--D1=32768,8,16", "load (%rbx); load 8(%rbx); load 16(%rbx); load 48(%rbx)",
                                 loads(4, 3, 1)),
    "short lines at both levels": ("--D1=32768,8,16 --LL=8388608,16,16", "sweep load, 800, 8",
                                   loads(800, 400, 400)),
    "long lines": ("--D1=32768,8,256 --LL=8388608,16,256", "sweep load, 800, 8", loads(800, 25, 25)),
    "long lines in the last level": ("--LL=8388608,16,256", "sweep load, 800, 8", loads(800, 100, 25)),
    "a straddle of long lines": ("--D1=32768,8,256 --LL=8388608,16,256", "load 252(%rbx); load 504(%rbx)",
                                 loads(2, 1, 1)),
    "a last level of one way": ("--LL=65536,1,64", "sweep load, 9, 65536, 100", loads(900, 900, 900)),
    "twelve in a last level of twelve ways": ("--LL=786432,12,64", "sweep load, 12, 65536, 100",
                                              loads(1200, 1200, 12)),
    "thirteen there": ("--LL=786432,12,64", "sweep load, 13, 65536, 100", loads(1300, 1300, 1300)),
    "the last level evicts nothing from the first": ("--LL=1024,1,64", "sweep load, 512, 64, 10",
                                                     loads(5120, 512, 512)),
    "the code's geometry is not the data's": ("--I1=64,1,64", "sweep load, 512, 64, 10", loads(5120, 512)),
}


@cases(GEOMETRIES)
def test_geometry(case, tmp_path):
    flags, body, expected = case
    assert_counts(assemble(tmp_path, body), expected, flags=flags.split())


# The misses of the first level, and those of the last with the data's. A hop starts in a line of its own.
CODE = {
    "a straight run": ("", ".fill 6400 - 17, 1, 0x90", 100, 100),
    "one byte more": ("", ".fill 6400 - 16, 1, 0x90", 101, 101),
    "all that fits": ("", "hop 512, 64, 10", 1 + 512, 1 + 512),
    "twice what fits": ("", "hop 1024, 64, 10", 1 + 10240, 1 + 1024),
    "a straight loop of twice what fits": (
        "", "repeat 10; .rept 6553; mov $1 << 40, %rax; .endr; done", 10 * 1025, 1025),
    "eight in a set": ("", "hop 8, PAGE, 1000", 1 + 8, 1 + 8),
    "nine in a set": ("", "hop 9, PAGE, 1000", 1 + 9000, 1 + 9),
    "a hot line outlasts others": (
        "", "jmp 1f; 2: jmp *%rdx; .rept 20; .balign PAGE; 1: mov $1f, %edx; jmp 2b; .endr; 1:", 21, 21),
    "lines that are jumped over": ("", "xor %eax, %eax; jz 1f; .fill 640, 1, 0x90; .balign 64; 1:", 2, 2),
    "an instruction that ends in the next line": (
        "", ".fill 57, 1, 0x90; {disp32} jmp 1f; .balign 1024; 1:", 3, 3),
    "an instruction in two cold lines": ("", "jmp 1f; .fill 119, 1, 0xcc; 1: mov $1, %eax", 2, 2),
    "code does not evict data": ("", "sweep load, 8, PAGE; hop 9, PAGE; sweep load, 8, PAGE", 10, 10 + 8),
    "code that has run is in the last level for a load": ("", "load _start", 1, 1),
    "and code that was loaded is there to run": ("", "load 1f; jmp 1f; .balign 64; 1:", 2, 2),
    "one way": ("--I1=4096,1,64", "hop 2, PAGE, 100", 1 + 200, 1 + 2),
    "one set": ("--I1=256,4,64", "hop 5, 64, 100", 1 + 500, 1 + 5),
    "twelve ways": ("--I1=49152,12,64", "hop 12, PAGE, 100", 1 + 12, 1 + 12),
    "short lines": ("--I1=32768,8,16", ".fill 6400 - 17, 1, 0x90", 400, 100),
    "long lines": ("--I1=32768,8,256 --LL=8388608,16,256", ".fill 6400 - 17, 1, 0x90", 25, 25),
    "a loop longer than the cache": ("--I1=64,1,64", "repeat 100; .fill 64, 1, 0x90; done", 200, 2),
    "code evicts data from the last level": (
        "--D1=64,1,64 --LL=256,4,64", "load (%rbx); load 64(%rbx); hop 4, 64; load (%rbx)", 5, 5 + 3),
    "a thread starts cold": ("", "start_thread; end_thread", 2, 2),
    "a fork starts warm": ("", "start_process; wait_for_child", 1, 1),
}


@cases(CODE)
def test_code(case, tmp_path):
    flags, body, first, last = case
    assert_counts(assemble(tmp_path, body), dict(I1mr=first, LLm=last), flags=flags.split())


def test_code_beyond_a_fault_is_not_fetched(tmp_path):
    assert_counts(assemble(tmp_path, "load 0; .fill 200, 1, 0x90"), dict(I1mr=1), status=139)


def thread_pointer(value):
    return f"mov $0x1002, %edi; mov ${value}, %rsi; system_call SYS_arch_prctl;"


# Each loads so many bytes from `target`, which is an offset into the data.
FORMS = {
    "base": (8, "add $target, %rbx; load (%rbx)"),
    "short displacement": (8, "add $target - 127, %rbx; load 127(%rbx)"),
    "negative displacement": (8, "add $target + 128, %rbx; load -128(%rbx)"),
    "most negative displacement": (8, "mov $data + target + (1 << 31), %ebx; load -0x80000000(%rbx)"),
    **{f"index times {scale}": (8, f"mov $100, %ecx; mov target - 100 * {scale}(%rbx,%rcx,{scale}), %rax")
       for scale in (1, 2, 4, 8)},
    "negative index": (8, "mov $-100, %rcx; mov target + 800(%rbx,%rcx,8), %rax"),
    "index alone": (8, "shr $3, %rbx; mov target(,%rbx,8), %rax"),
    "one register twice": (8, "shr %rbx; mov target(%rbx,%rbx), %rax"),
    "a base that it overwrites": (8, "mov target(%rbx), %rbx"),
    "relative": (8, "load data+target(%rip)"),
    "relative with an immediate": (4, "cmpl $0x12345, data + target(%rip)"),
    "absolute": (8, "load data+target"),
    "absolute in 64 bits": (8, "movabs data + target, %rax"),
    "thread data": (8, thread_pointer("data + 800") + "load %fs:target-800"),
    "below thread data": (8, thread_pointer("data + MIB") + "load %fs:target-MIB"),
    "thread data with a base": (8, thread_pointer(800) + "load %fs:target-800(%rbx)"),
    "thread data with borrowed registers": (
        8, thread_pointer(800) + "mov %rbx, %r11; mov $100, %r10d; mov %fs:target - 1600(%r11,%r10,8), %r9"),
    "thread data that has moved": (8, thread_pointer(800) + thread_pointer("data") + "load %fs:target"),
    "thread data relative": (8, thread_pointer(800) + "load %fs:data+target-800(%rip)"),
    "thread data as a string": (8, thread_pointer(800) + "lea target - 800(%rbx), %rsi; lodsq %fs:(%rsi)"),
    "32 bits": (8, "bts $40, %rbx; load target(%ebx)"),
    "32 bits with a sum that wraps": (8, "mov $-800, %ecx; mov target + 800(%ebx,%ecx), %rax"),
    "32 bits with a displacement that wraps": (8, "mov $-800, %ecx; load data+target+800(%ecx)"),
    "32 bits with a negative displacement that wraps": (
        8, "mov $data + target + (1 << 31), %ecx; load -0x80000000(%ecx)"),
    "32 bits relative": (8, "load data+target(%eip)"),
    "32 bits of thread data": (8, thread_pointer("data") + "mov $1 << 40, %rcx; load %fs:target(%ecx)"),
    "two bytes": (2, "movzwl target(%rbx), %eax"),
    "four bytes": (4, "movslq target(%rbx), %rax"),
    "ten bytes": (10, "fldt target(%rbx)"),
    "part of a vector": (8, "addsd target(%rbx), %xmm0"),
    "a vector": (16, "movups target(%rbx), %xmm0"),
    "VEX": (16, "vpaddd target(%rbx), %xmm9, %xmm10"),
    "VEX long": (32, "vmovups target(%rbx), %ymm0"),
    "VEX widening": (16, "vpmovzxbw target(%rbx), %ymm0"),
    "VEX broadcast": (4, "vbroadcastss target(%rbx), %ymm0"),
    "VEX with borrowed registers": (
        32, "mov %rbx, %r9; mov $100, %r11d; vpaddd target - 400(%r9,%r11,4), %ymm10, %ymm11"),
    "VEX with three borrowed registers": (8, "mov %rbx, %r10; andn target(%r10), %r11, %r9"),
}


@cases(FORMS)
@pytest.mark.parametrize("overhang", [0, 1])
def test_address_is_right_to_the_byte(case, overhang, tmp_path):
    """The load ends with a line, or one byte into the next. Two stores find out which it brought in.
    It is repeated, since hot code is modelled in another way."""
    size, body = case
    if "%ymm" in body or "vpaddd" in body or "andn" in body:
        need_cpu_flag("avx2")
    program = assemble(tmp_path, f".set target, PAGE + 64 - {size} + {overhang};"
                                 f"repeat 300; mov $data, %ebx; {body}; done;"
                                 "store data+PAGE; store data+PAGE+64")
    assert_counts(program, dict(Dr=300, D1mr=1, D1mw=1 - overhang))


REGISTERS = ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi", *(f"r{number}" for number in range(8, 16))]


@pytest.mark.parametrize("between", ["", "jmp 1f; 1:"], ids=["one_block", "apart"])
@pytest.mark.parametrize("base", [*REGISTERS, "rsp"])
def test_every_register_makes_addresses(base, between, tmp_path):
    """Each load has a line of its own, which is then used by its absolute address."""
    forms = list(product([each for each in REGISTERS if each != base], ["rax", "r9", "r10", "r11"]))
    body = "".join(f"mov $data, %{base}; mov ${8 * line}, %{index}; {between}"
                   f"mov (%{base},%{index},8), %{to}; or %{to}, data + {64 * line};"
                   f"jz 1f; ud2; 1: movq $1, data + {64 * line};" for line, (index, to) in enumerate(forms))
    count = len(forms)
    assert_counts(assemble(tmp_path, body), dict(Dr=2 * count, D1mr=count, Dw=2 * count, D1mw=0))
