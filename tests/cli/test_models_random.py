"""Random loops of accesses, against the plainest LRU caches that could follow their addresses."""
import os
import random
from collections import Counter, defaultdict

import pytest

from soft_support import needs_translator
from support import need_program, run
from test_models_support import DATA, TEXT, assemble, assert_counts

pytestmark = needs_translator

# TALLY_SEEDS=5000 searches further.
SEEDS = range(int(os.environ.get("TALLY_SEEDS", 48)))
TURNS = 200  # enough for the loop to be treated as hot
POINTERS = ["rbx", "rsi", "r9", "r10", "r11", "r13"]
INDEXES = ["rcx", "r12"]

# Size, ways and line of I1, D1 and LL.
GEOMETRIES = [
    ((32768, 8, 64), (32768, 8, 64), (8388608, 16, 64)),
    ((256, 2, 64), (1024, 2, 64), (4096, 4, 64)),
    ((128, 1, 32), (512, 1, 32), (6144, 3, 64)),
    ((192, 12, 16), (768, 12, 16), (2048, 2, 128)),
    ((256, 1, 256), (1024, 4, 256), (8192, 8, 256)),
    ((512, 8, 64), (512, 8, 64), (1024, 16, 64)),
]

# With the size, and whether it loads and stores.
ACCESSES = [("movzbl {}, %eax", 1, "r"), ("add {}, %eax", 4, "r"), ("mov {}, %r8", 8, "r"),
            ("movups {}, %xmm0", 16, "r"), ("mov %ax, {}", 2, "w"), ("mov %r8, {}", 8, "w"),
            ("movups %xmm0, {}", 16, "w"), ("incl {}", 4, "rw")]


class Cache:
    def __init__(self, size, ways, line):
        self.ways, self.line, self.set_count = ways, line, size // ways // line
        self.sets = defaultdict(list)

    def lacks(self, address):
        number = address // self.line
        held = self.sets[number % self.set_count]
        missed = number not in held
        held[:] = [number, *(each for each in held if each != number)][:self.ways]
        return missed


class Machine:
    def __init__(self, geometry):
        self.code, self.data, self.last = (Cache(*shape) for shape in geometry)
        self.pages = Cache(2048 * 4096, 8, 4096)
        self.registers, self.counts = {}, Counter()

    def bring(self, cache, address, size):
        """The lines that the first level lacked, and whether the last lacked any of them."""
        lines = [line for line in range(address & -cache.line, address + size, cache.line)
                 if cache.lacks(line)]
        in_memory = any([self.last.lacks(line) for line in lines])
        self.counts["LLm"] += in_memory
        return lines, in_memory

    def fetch(self, start, end):
        """Code that is run into has its first line already, so each line of it can miss."""
        for line in range(start & -self.code.line, end, self.code.line):
            self.counts["I1mr"] += bool(self.bring(self.code, line, 1)[0])

    def access(self, address, size, kinds):
        lines, in_memory = self.bring(self.data, address, size)
        walks = any([self.pages.lacks(line) for line in lines])
        self.counts.update(f"D{kind}" for kind in kinds)
        self.counts.update({f"D1m{kinds[0]}": bool(lines), f"DLm{kinds[0]}": in_memory,
                            "TLB": walks and kinds[0] == "r"})


def an_offset(chance):
    """Most share a line or a set with others."""
    return chance.choice([0, 0, 0, 64, -64, 4096, 8192, 1 << 20]) + chance.choice([0, 8, 16, 56, 61, -8, -3])


def an_access(chance, base):
    text, size, kinds = chance.choice(ACCESSES)
    offset, index, scale = an_offset(chance), chance.choice([*INDEXES, *[None] * 5]), chance.choice([1, 4, 8])
    operand = f"{offset}(%{base},%{index},{scale})" if index else f"{offset}(%{base})"
    return text.format(operand), lambda it: it.access(
        it.registers[base] + offset + it.registers.get(index, 0) * scale, size, kinds)


def a_sum(to, source, step, text):
    return text, lambda it: it.registers.update({to: it.registers.get(source, 0) + step})


def a_push_or_pop(chance):
    pushes = chance.random() < 0.5

    def effect(it):
        it.access(it.registers["rsp"] - 8 * pushes, 8, "w" if pushes else "r")
        it.registers["rsp"] += -8 if pushes else 8
    return "push %r8" if pushes else "pop %r8", effect


def an_instruction(chance, favourites):
    """Its text, and what it does to a Machine."""
    base, other = chance.choice([*favourites * 4, *POINTERS, "rsp"]), chance.choice(POINTERS)
    step, index = chance.choice([1, 8, -8, 24, 64, -64, 4096]), chance.choice(INDEXES)
    return chance.choices([
        an_access(chance, base), a_push_or_pop(chance), a_sum(base, base, step, f"add ${step}, %{base}"),
        a_sum(other, base, step, f"lea {step}(%{base}), %{other}"), a_sum(index, index, 1, f"inc %{index}"),
        ("jmp 1f; 1:", None), ("jz 1f; 1:", None)], [24, 4, 3, 1, 1, 1, 1])[0]


def invent(seed):
    """What sets the registers, and the body of the loop."""
    chance = random.Random(seed)
    values = dict.fromkeys(INDEXES, 0) | {
        name: DATA + (8 << 20) + 4096 * chance.randrange(12) + 8 * chance.randrange(16)
        for name in [*POINTERS, "rsp"]}
    favourites = chance.sample(POINTERS, 2)
    start = [a_sum(name, None, value, f"mov ${value}, %{name}") for name, value in values.items()]
    body = [an_instruction(chance, favourites) for _ in range(chance.choice([6, 30, 120]))]
    return [*start, (f"mov ${TURNS}, %ebp", None)], [
        ("turn: nop", None), *body, ("dec %ebp", None), ("jnz turn", None)]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_loop(seed, tmp_path):
    (start, loop), geometry = invent(seed), GEOMETRIES[seed % len(GEOMETRIES)]
    steps = [*start, *loop, ("exit_with 0", None)]
    program = assemble(tmp_path, "".join(f"step{at}: {text}\n" for at, (text, _) in enumerate(steps))
                       + f"step{len(steps)}:")
    labels = {name: int(address, 16)
              for address, _, name in map(str.split, run(need_program("nm"), program).stdout.splitlines())}
    machine, in_loop = Machine(geometry), range(len(start), len(start) + len(loop))
    machine.fetch(TEXT, labels["step0"])
    for at in [*range(len(start)), *[*in_loop] * TURNS, len(steps) - 1]:
        machine.fetch(labels[f"step{at}"], labels[f"step{at + 1}"])
        if effect := steps[at][1]:
            effect(machine)
    flags = ["--{}={},{},{}".format(name, *shape) for name, shape in zip(["I1", "D1", "LL"], geometry)]
    events = ["Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw", "I1mr", "LLm", "TLB"]
    assert_counts(program, {event: machine.counts[event] for event in events}, flags=flags)
