"""
Seeded random programs made of the instructions that a translator has to rewrite, or could disturb.

A program logs its flags as it goes, and ends by writing out its registers, data, stack and log.
Each instruction that reads memory has a label load_N, and each that writes it one store_N.

To look at one: python3 soft_sequences.py SEED
"""
import random
import sys

# %r15 points into the log, and %r14 counts the rounds of loops.
REGISTERS = {
    "rax": ("eax", "ax", "al"), "rbx": ("ebx", "bx", "bl"), "rcx": ("ecx", "cx", "cl"),
    "rdx": ("edx", "dx", "dl"), "rsi": ("esi", "si", "sil"), "rdi": ("edi", "di", "dil"),
    "rbp": ("ebp", "bp", "bpl"), **{f"r{n}": (f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 14)},
}
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
DATA_SIZE = 512

# Addresses of text and data: low, astride 2 GiB, high, and so far apart that one barely reaches the other.
LAYOUTS = [(0x400000, 0x600000), (0x7fffe000, 0x80100000), (0x123400000000, 0x123400200000),
           (0x200000000, 0x27ff00000), (0x27ff00000, 0x200000000), (0x10000, 0x7ff00000)]

# What an instruction does to memory (l, s or both), the CPU flag that it needs, and its text, in which:
#   {q} {d} {w} {b} {Q} {D}  registers of 8, 4, 2 and 1 bytes, and a second one   {x} {y} {z}  vectors
#   {m}  a RIP-relative operand   {a}  an aligned one   {c}  a condition   {i}  a byte
# One that leaves a flag undefined is followed by one that defines it.
TEMPLATES = """
-  -  add {q}, {Q}
-  -  adc {d}, {D}
-  -  sbb {q}, {Q}
-  -  sub ${i}, {w}
-  -  cmp {q}, {Q}
-  -  xor {d}, {D}
-  -  test {b}, {b}
-  -  neg {q}
-  -  not {d}
-  -  inc {q}
-  -  dec {b}
-  -  rol $1, {q}
-  -  rcr $1, {d}
-  -  shl $0, {q}
-  -  shl $64, {q}
-  -  mov $0, %cl; sar %cl, {q}
-  -  mov $0, %cl; shld %cl, {q}, {Q}
-  -  stc
-  -  clc
-  -  cmc
-  -  sahf
-  -  lahf
-  -  set{c} {b}
-  -  cmov{c} {q}, {Q}
-  -  xchg {q}, {Q}
-  -  lea {i}({q}, {Q}, 4), {q}
-  -  lea {m}, {q}
-  -  lea {m}, {d}
-  -  lea {m}, {w}
-  -  lea data(%eip), {q}
-  -  nopw {m}
-  -  endbr64
-  -  pause
-  -  movq {q}, {x}
-  -  movq {x}, {q}
l  -  mov {m}, {q}
l  -  mov {m}, {d}
l  -  mov {m}, {w}
l  -  mov {m}, {b}
l  -  mov {m}, %ah
l  -  mov {m}, %bh
l  -  movsbq {m}, {q}
l  -  movslq {m}, {q}
l  -  adc {m}, {q}
l  -  cmpb ${i}, {m}
l  -  cmpw $0x1234, {m}
l  -  testl $0x12345678, {m}
l  -  cmov{c} {m}, {d}
l  -  imul $1000, {m}, {q}; cmp {q}, {Q}
l  -  mulq {m}; cmp {q}, {Q}
l  -  xor %edx, %edx; !divq seven(%rip); cmp {q}, {Q}
l  -  .byte 0x49, 0x8b, 0x05; .long data - . - 4
l  -  .byte 0x43, 0x8b, 0x1d; .long data - . - 4
l  -  .byte 0x48, 0x66, 0x8b, 0x0d; .long data - . - 4
l  -  .byte 0x2e, 0x3e, 0x26, 0x36, 0x66, 0x66, 0x66, 0x66, 0x48, 0x8b, 0x35; .long data - . - 4
l  -  mov %fs:{m}, {q}
l  -  movabs data, %rax
l  -  mov -{i}(%rsp), {q}
l  -  mov -128(%rsp), {q}
s  -  mov {q}, {m}
s  -  mov {w}, {m}
s  -  mov %dh, {m}
s  -  movb ${i}, {m}
s  -  movw $0x1234, {m}
s  -  movq $-2, {m}
s  -  set{c} {m}
s  -  mov {d}, %fs:{m}
s  -  mov {b}, -{i}(%rsp)
s  -  mov {q}, -128(%rsp)
s  -  mov {q}, -8(%rsp)
s  -  mov %rsp, {m}
ls -  add {q}, {m}
ls -  sbbw $0x1234, {m}
ls -  incb {m}
ls -  rolq $1, {m}
ls -  mov $1, %cl; !shlq %cl, {m}; cmp {q}, {Q}
ls -  lock xadd {d}, {a}
ls -  lock cmpxchg {q}, {a}
ls -  lock cmpxchg8b {a}
ls -  lock cmpxchg16b {a}
ls -  xchg {q}, {a}
ls -  btcl $5, {m}; cmp {q}, {Q}
l  -  movdqu {m}, {x}
l  -  paddq {a}, {x}
l  -  pshufd ${i}, {a}, {x}
l  -  pinsrw $3, {m}, {x}
l  -  ucomisd {m}, {x}
s  -  movups {x}, {m}
s  -  stmxcsr {m}
l  sse4_2 crc32w {m}, {d}
l  sse4_2 pcmpistri $0, {m}, {x}
l  sse4_2 mov $9, %eax; mov $11, %edx; !pcmpestri $0, {m}, {x}
s  sse4_1 pextrb $2, {x}, {m}
l  popcnt popcnt {m}, {q}
l  movbe movbe {m}, {d}
l  adx adcx {m}, {q}
l  adx adox {m}, {q}
l  bmi2 mulx {m}, {q}, {Q}
l  bmi2 rorx $7, {m}, {q}
l  bmi2 shlx {q}, {m}, {Q}
l  bmi2 pdep {m}, {d}, {D}
l  bmi1 andn {m}, {q}, {Q}; cmp {q}, {Q}
l  avx2 vpaddd {m}, {y}, {y}
l  avx2 vpermq ${i}, {m}, {y}
l  avx2 vpblendvb %ymm9, {m}, {y}, {y}
s  avx2 vmovdqu {y}, {m}
s  avx2 vextracti128 $1, {y}, {m}
l  avx512f vpaddq {m}, {z}, {z}
l  avx512f vpternlogd ${i}, {m}{{1to16}}, {z}, {z}
l  avx512f kmovw {m}, %k2
l  avx512f vpxord {m}, {z}, {z}{{%k2}}
s  avx512f vmovdqu64 {z}, {m}
-  avx512f kortestw %k2, %k2
"""


def cpu_flags():
    with open("/proc/cpuinfo") as lines:
        return set(next(line for line in lines if line.startswith("flags")).split())


class Program:
    """With `timer_us`, signals interrupt it. The last 8 bytes of its output say how many did."""

    def __init__(self, seed, rounds=3, timer_us=None):
        self.random = random.Random(seed)
        self.text_address, self.data_address = LAYOUTS[seed % len(LAYOUTS)]
        self.flags = cpu_flags() | {"-"}
        self.templates = [(memory, text) for memory, flag, text in
                          (line.split(None, 2) for line in TEMPLATES.strip().splitlines())
                          if flag in self.flags]
        if self.data_address < 0xffff0000 and self.text_address < 0xffff0000:
            self.templates += [("l", "mov data+3(%eip), {q}"), ("ls", "addw $0x123, data+9(%eip)")]
        self.lines, self.out_of_line, self.labels = [], [], 0
        self.begin()
        if timer_us is not None:
            self.start_timer(timer_us)
        self.emit(f"mov ${rounds}, %r14d; round: lea log(%rip), %r15")
        self.sequence(120, depth=0)
        self.emit("dec %r14d; jnz round")
        self.finish()

    def source(self):
        return "\n".join(self.lines) + "\n"

    def link_flags(self):
        return ["-nostdlib", "-static", "-Wl,--build-id=none,--no-relax",
                f"-Wl,-Ttext={self.text_address:#x},-Tdata={self.data_address:#x}"]

    def label(self, stem="at"):
        self.labels += 1
        return f"{stem}_{self.labels}"

    def emit(self, text, memory=""):
        marks = [self.label(name) + ":" for name in ("load", "store") if name[0] in memory]
        self.lines.append(" ".join([*marks, "\t" + text]))

    def register(self):
        return "%" + self.random.choice(list(REGISTERS))

    def operands(self):
        first, second = self.random.sample(list(REGISTERS), 2)
        pick = self.random.randrange
        return {
            "q": f"%{first}", "Q": f"%{second}", "D": f"%{REGISTERS[second][0]}",
            **{key: f"%{name}" for key, name in zip("dwb", REGISTERS[first])},
            "x": f"%xmm{pick(16)}", "y": f"%ymm{pick(16)}", "z": f"%zmm{pick(32)}",
            "m": f"data+{pick(DATA_SIZE - 64)}(%rip)", "a": f"data+{pick(DATA_SIZE // 16) * 16}(%rip)",
            "c": self.random.choice(CONDITIONS), "i": pick(1, 128),
        }

    def plain(self, _depth):
        """The instruction that touches memory is the first, unless another is marked with '!'."""
        memory, text = self.random.choice(self.templates)
        before, _, rest = text.format(**self.operands()).rpartition("!")
        self.emit(before)
        self.emit(rest, memory.strip("-"))

    def sequence(self, length, depth):
        kinds = [self.plain, self.log_flags]
        weights = [14, 2]
        if depth < 3:
            kinds += [self.skip, self.jump, self.call, self.counter_branch, self.stack, self.string,
                      self.system_call, self.push_and_return]
            weights += [4, 3, 3, 1, 1, 1, 0.3, 0.5]
        for kind in self.random.choices(kinds, weights, k=length):
            kind(depth + 1)

    def body(self, depth):
        self.sequence(self.random.randrange(5), depth)

    def log_flags(self, _depth):
        """Without the stack, whose red zone is in use, and without changing them."""
        self.emit("mov %rax, (%r15)", "s")
        self.emit("lahf; seto %al")
        self.emit("xchg %rax, (%r15)", "ls")
        self.emit("lea 8(%r15), %r15")

    def skip(self, depth):
        end = self.label()
        prefix = self.random.choice(["", "", "{disp32} ", "bnd ", ".byte 0x3e; "])
        self.emit(f"{prefix}j{self.random.choice(CONDITIONS)} {end}")
        self.body(depth)
        self.emit(f"{end}:")

    def transfer(self, mnemonic, target):
        """A jump or a call, by one of the ways to name its target."""
        pointer = self.label("pointer")
        register, index = (f"%{name}" for name in self.random.sample(list(REGISTERS), 2))
        stack = "s" if mnemonic == "call" else ""
        self.emit(f".pushsection .data; {pointer}: .quad {target}; .popsection")
        way = self.random.randrange(7)
        if way < 2:
            self.emit(f"{self.random.choice(['', 'bnd '])}{mnemonic} {target}", stack)
        elif way == 2:
            self.emit(f"lea {target}(%rip), {register}")
            self.emit(f"{self.random.choice(['', 'notrack '])}{mnemonic} *{register}", stack)
        elif way == 3:
            self.emit(f"{mnemonic} *{self.random.choice(['', '%fs:'])}{pointer}(%rip)", "l" + stack)
        elif way == 4:
            self.emit(f"lea {pointer}-24(%rip), {register}; mov $3, {index}")
            self.emit(f"{mnemonic} *({register}, {index}, 8)", "l" + stack)
        else:
            slot = self.random.choice([-8, -16, -128])
            self.emit(f"lea {target}(%rip), {register}")
            self.emit(f"mov {register}, {slot}(%rsp)", "s")
            self.emit(f"{mnemonic} *{slot}(%rsp)", "l" + stack)

    def jump(self, _depth):
        target = self.label()
        self.transfer("jmp", target)
        self.emit(f".fill {self.random.choice([0, 1, 7, 300])}, 1, 0x06; {target}:")

    def call(self, depth):
        function, popped = self.label("function"), self.random.choice([0, 0, 0, 8, 200])
        caller, self.lines = self.lines, [f"{function}:"]
        self.emit("lea -136(%rsp), %rsp")
        self.body(depth)
        self.emit("lea 136(%rsp), %rsp")
        self.emit(f"ret ${popped}" if popped else self.random.choice(["ret", "rep ret", "bnd ret"]), "l")
        self.out_of_line += self.lines
        self.lines = caller
        for _ in range(self.random.choice([1, 1, 2])):
            self.emit(f"lea -{popped}(%rsp), %rsp")
            self.transfer("call", function)

    def push_and_return(self, _depth):
        """Calls without returns, and returns without calls."""
        here, there, register = self.label(), self.label(), self.register()
        self.emit(f"call {here}; {here}:", "s")
        self.emit(f"pop {register}", "l")
        self.emit(f"lea {there}-{here}({register}), {register}")
        self.emit(f"push {register}", "s")
        self.emit(f"ret; ud2; {there}:", "l")

    def counter_branch(self, _depth):
        top, prefix = self.label(), self.random.choice(["", "addr32 "])
        high = self.random.choice([0, 5 << 32])
        if self.random.randrange(2):
            self.emit(f"mov ${high + self.random.randrange(2)}, %rcx")
            self.emit(f"{'jecxz' if prefix else 'jrcxz'} {top}; cmc; {top}:")
        else:
            self.emit(f"mov ${(high if prefix else 0) + self.random.randrange(1, 5)}, %rcx")
            self.emit(f"{top}: {self.random.choice(['', 'adc %rbx, %rax', 'test $1, %cl'])}")
            self.emit(f"{prefix}{self.random.choice(['loop', 'loope', 'loopne'])} {top}")

    def stack(self, depth):
        text, memory = self.random.choice([("pushq {m}", "ls"), ("push {q}", "s"), ("push %rsp", "s")])
        self.emit(text.format(**self.operands()), memory)
        self.body(depth)
        text, memory = self.random.choice([("popq {m}", "ls"), ("pop {q}", "l")])
        self.emit(text.format(**self.operands()), memory)

    def string(self, _depth):
        """With a count of 0 it keeps the flags, and still counts as a load or a store."""
        text, memory = self.random.choice([("rep movsb", "ls"), ("rep stosw", "s"), ("repe cmpsb", "l"),
                                           ("repne scasb", "l"), ("movsq", "ls")])
        backwards = self.random.randrange(2)
        self.emit("lea data+100(%rip), %rsi; lea data+300(%rip), %rdi")
        self.emit(f"mov ${self.random.randrange(4)}, %ecx")
        self.emit("std; jmp 1f; 1:" if backwards else "")
        self.emit(text, memory)
        self.emit("cld")

    def system_call(self, _depth):
        """%r11 gets the flags, which show whether the program is being stepped: so it steers nothing."""
        self.emit("mov $102, %eax; syscall")
        self.emit("mov %r11, (%r15)", "s")
        self.emit("lea 8(%r15), %r15; mov %rcx, %r11")

    def begin(self):
        noise = ", ".join(str(self.random.getrandbits(64)) for _ in range(DATA_SIZE // 8))
        self.emit('.section .note.GNU-stack, "", @progbits')
        self.emit(f".data; .balign 64; state: data: .quad {noise}; seven: .quad 7; .balign 64")
        self.emit("saved: .skip 16 * 8 + 32 * 64; .skip 4096; stack: .skip 256; log: .skip 8192")
        self.emit("signals: .quad 0; state_end:")
        self.emit(".text; .globl _start; _start: lea stack(%rip), %rsp")
        for name in REGISTERS:
            self.emit(f"mov ${self.random.getrandbits(self.random.choice([1, 8, 64]))}, %{name}")

    def start_timer(self, microseconds):
        """The handler has a stack of its own, since all of the main one is compared."""
        self.emit(".pushsection .data; action: .quad handler, 0x0c000000, restorer, 0")
        self.emit("other_stack: .quad 1f, 0, 65536; 1: .skip 65536")
        self.emit(f"timer: .quad 0, {microseconds}, 0, {microseconds}; .popsection")
        self.emit("lea other_stack(%rip), %rdi; xor %esi, %esi; mov $131, %eax; syscall")
        self.emit("mov $14, %edi; lea action(%rip), %rsi; xor %edx, %edx; mov $8, %r10d")
        self.emit("mov $13, %eax; syscall")
        self.emit("xor %edi, %edi; lea timer(%rip), %rsi; mov $38, %eax; syscall")
        self.out_of_line.append("handler: incq signals(%rip); ret; restorer: mov $15, %eax; syscall")

    def finish(self):
        self.log_flags(0)
        for index, name in enumerate([*REGISTERS, "r14", "r15", "rsp"]):
            self.emit(f"mov %{name}, saved+{8 * index}(%rip)", "s")
        move, count = (("vmovdqu64 %zmm", 32) if "avx512f" in self.flags else
                       ("vmovdqu %ymm", 16) if "avx2" in self.flags else ("movdqu %xmm", 16))
        for index in range(count):
            self.emit(f"{move}{index}, saved+{128 + 64 * index}(%rip)", "s")
        self.emit(".pushsection .data; all_signals: .quad -1; .popsection; lea all_signals(%rip), %rsi")
        self.emit("xor %edi, %edi; xor %edx, %edx; mov $8, %r10d; mov $14, %eax; syscall")
        self.emit("mov $1, %edi; lea state(%rip), %rsi; mov $state_end - state, %edx; mov $1, %eax; syscall")
        self.emit("xor %edi, %edi; mov $231, %eax; syscall")
        self.lines += self.out_of_line


if __name__ == "__main__":
    program = Program(int(sys.argv[1]))
    print(f"# gcc {' '.join(program.link_flags())}\n{program.source()}", end="")
