"""The software PMU's counts equal those made by hand and by single-stepping."""
import os
import shutil
from collections import Counter

import pytest

from soft_sequences import Program
from soft_support import (COUNTED, EVENT_SETS, EVENTS, SOURCES, by_hand, native, needs_translator, stepped,
                          translated)
from support import PROGRAMS, need_program, run

pytestmark = needs_translator

# TALLY_SEEDS=5000 searches further.
SEEDS = range(int(os.environ.get("TALLY_SEEDS", 48)))
PADDING = SOURCES / "padding.S"


def assert_counts_by_hand(name, binary, events):
    outcome = translated(binary, events=events)
    expected, each_signal = by_hand(name), by_hand(name, "each signal")
    signals = int.from_bytes(outcome.stdout, "little")
    assert (signals > 0) == (each_signal["instructions"] > 0)
    assert outcome.counts == {event: expected[event] + signals * each_signal[event] for event in events}
    assert (outcome.status, outcome.partial) == (expected["status"], False)


@pytest.mark.parametrize("events", EVENT_SETS.values(), ids=EVENT_SETS)
@pytest.mark.parametrize("name", COUNTED)
def test_hand_counted_program(name, events):
    assert_counts_by_hand(name, PROGRAMS / f"counted_{name}", events)


@pytest.mark.parametrize("name", COUNTED)
def test_hand_counted_program_made_large(name, tmp_path):
    binary = tmp_path / name
    run(need_program("gcc"), "-nostdlib", "-static", SOURCES / "counted" / f"{name}.S", PADDING, "-o", binary)
    for events in EVENT_SETS.values():
        assert_counts_by_hand(name, binary, events)
    binary.unlink()


@pytest.mark.parametrize("event", EVENTS)
def test_each_event_alone(event):
    outcome = translated(PROGRAMS / "counted_branch_kinds", events=[event])
    assert outcome.counts == {event: by_hand("branch_kinds")[event]}


def labelled_accesses(program, addresses):
    """How often the instructions labelled load_N and store_N ran."""
    runs = Counter(int(line, 16) for line in addresses.read_text().split())
    symbols = [line.split() for line in run(need_program("nm"), program).stdout.splitlines()]
    return {f"{kind}s": sum(runs[int(address, 16)] for address, _, name in symbols if name.startswith(kind))
            for kind in ("load", "store")}


@pytest.fixture(params=["small", "large"])
def assemble(request, tmp_path):
    """A large program's calls and returns are translated in another way."""
    def assemble(program, name):
        beyond = max(program.text_address, program.data_address) + (16 << 20)
        padding = [PADDING, f"-Wl,--section-start=.padding={beyond:#x}"] if request.param == "large" else []
        run(need_program("gcc"), *program.link_flags(), *padding, "-xassembler", "-", "-o", tmp_path / name,
            input=program.source())
        return tmp_path / name

    yield assemble
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_instruction_sequence(seed, assemble, tmp_path):
    binary, addresses = assemble(Program(seed), "sequence"), tmp_path / "addresses"
    expected = native(binary)
    assert expected.status == 0 and expected.stdout
    counts = stepped(binary, flags=["-a", addresses]).counts | labelled_accesses(binary, addresses)
    for events in EVENT_SETS.values():
        found = translated(binary, events=events)
        assert (found.status, found.partial) == (0, False), found.stderr
        assert found.stdout == expected.stdout
        assert found.counts == {event: counts[event] for event in events}


@pytest.mark.parametrize("events", EVENT_SETS.values(), ids=EVENT_SETS)
@pytest.mark.parametrize("seed", SEEDS[:len(SEEDS) // 4])
def test_random_instruction_sequence_under_a_timer(seed, events, assemble):
    """Signals land inside whatever the translator made of an instruction, and add only their own cost."""
    calm, stormy = (assemble(Program(seed, 10000, period), str(period)) for period in (0, 100))
    counts, found = translated(calm, events=events).counts, translated(stormy, events=events)
    assert (found.status, found.stdout[:-8]) == (0, native(calm).stdout[:-8]), found.stderr
    signals, each_signal = int.from_bytes(found.stdout[-8:], "little"), by_hand("timer_storm", "each signal")
    assert signals > 0
    assert found.counts == {event: counts[event] + signals * each_signal[event] for event in events}


@pytest.mark.parametrize("command", [["busybox", "expr", "6", "*", "7"], ["true"]], ids=["static", "dynamic"])
def test_whole_program_from_its_first_instruction(command):
    """The translator has no restartable sequences, so glibc is told to do without in both runs."""
    command = [need_program(command[0]), *command[1:]]
    env = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
    expected = stepped(*command, env=env).counts
    assert translated(*command, env=env).only(expected) == expected
