"""The software PMU's counts equal those made by hand and by single-stepping."""
import os
from collections import Counter

import pytest

from soft_sequences import Program
from soft_support import (COUNTED, EVENT_SETS, EVENTS, by_hand, native, needs_translator, stepped,
                          translated)
from support import PROGRAMS, need_program, run

pytestmark = needs_translator

# TALLY_SEEDS=5000 searches further.
SEEDS = range(int(os.environ.get("TALLY_SEEDS", 48)))


@pytest.mark.parametrize("events", EVENT_SETS.values(), ids=EVENT_SETS)
@pytest.mark.parametrize("name", COUNTED)
def test_hand_counted_program(name, events):
    outcome = translated(PROGRAMS / f"counted_{name}", events=events)
    expected, each_signal = by_hand(name), by_hand(name, "each signal")
    signals = int.from_bytes(outcome.stdout, "little")
    assert (signals > 0) == (each_signal["instructions"] > 0)
    assert outcome.counts == {event: expected[event] + signals * each_signal[event] for event in events}
    assert (outcome.status, outcome.partial) == (expected["status"], False)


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


def assemble(program, binary):
    run(need_program("gcc"), *program.link_flags(), "-xassembler", "-", "-o", binary, input=program.source())
    return binary


@pytest.mark.parametrize("seed", SEEDS)
def test_random_instruction_sequence(seed, tmp_path):
    binary, addresses = assemble(Program(seed), tmp_path / "sequence"), tmp_path / "addresses"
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
def test_random_instruction_sequence_under_a_timer(seed, events, tmp_path):
    """Signals land inside whatever the translator made of an instruction, and add only their own cost."""
    calm, stormy = (assemble(Program(seed, 10000, period), tmp_path / str(period)) for period in (0, 100))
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
