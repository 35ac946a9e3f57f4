"""Samples of modelled events add up to their counts, and fall where the events do."""
import json
from collections import Counter

import pytest

from sampling import perf_chains, perf_rows, perf_symbols, record
from soft_support import needs_translator
from support import PROGRAMS, tally
from test_models_support import NAMES, assemble, modelled

pytestmark = needs_translator

TURNS = 100
COMMAND = (PROGRAMS / "causes", TURNS)
SAMPLES = 2000

# The function of causes.c that has most of an event, its caller, and how many it has in a turn.
CAUSES = {
    "cycles": ("divide", "for_cycles", None),
    "D1mr": ("miss_lines", "for_lines", 1024),
    "mispredicts": ("toss_coins", "for_coins", 500),
    "bytes": ("copy_bytes", "for_bytes", 25600),
}
each_event = pytest.mark.parametrize("event", CAUSES)


def count_of(event, command=COMMAND):
    return modelled(*command, events=[event]).counts[event]


def assert_cause(event, events_by_function):
    function, _, each_turn = CAUSES[event]
    assert events_by_function[function] > 0.8 * sum(events_by_function.values())
    assert not each_turn or events_by_function[function] == pytest.approx(TURNS * each_turn, rel=0.03)


@each_event
def test_samples_at_a_period(event, tmp_path):
    count = count_of(event)
    period = count // SAMPLES
    path, claimed, _ = record(tmp_path, "--soft", "-e", NAMES[event], "-c", period, *COMMAND)
    symbols = perf_symbols(path)
    assert claimed == symbols.total() == pytest.approx(count / period, rel=0.01)
    assert_cause(event, {symbol: samples * period for symbol, samples in symbols.items()})


@each_event
def test_periods_add_up_at_a_frequency(event, tmp_path):
    command = (COMMAND[0], 5 * TURNS)
    path, _, _ = record(tmp_path, "--soft", "-e", NAMES[event], "-F", 10000, *command)
    periods = Counter()
    for period, _, symbol in perf_rows(path, "period,ip,sym"):
        periods[symbol] += int(period)
    assert periods.total() == pytest.approx(count_of(event, command), rel=0.1)
    assert periods.most_common(1)[0][0] == CAUSES[event][0]


@each_event
@pytest.mark.parametrize("mode", ["fp", "dwarf,512"])
def test_call_chains(event, mode, tmp_path):
    """Only a sample in a function's prologue or epilogue can skip its caller."""
    function, caller, _ = CAUSES[event]
    path, _, _ = record(tmp_path, "--soft", "-e", NAMES[event], "-c", count_of(event) // 300,
                        "--call-graph", mode, *COMMAND)
    chains = Counter(tuple(chain[:3]) for chain in perf_chains(path) if chain[0] == function)
    assert chains[function, caller, "main"] >= 0.98 * chains.total() > 240, chains


def test_several_events_at_once(tmp_path):
    counts = {event: count_of(event) for event in CAUSES}
    periods = {event: count // SAMPLES for event, count in counts.items()}
    tally("cpc", "--soft", "--json", "-o", tmp_path / "out", "--by", "sym",
          *(f"{NAMES[event]}-user-{period}" for event, period in periods.items()), "--", *COMMAND)
    for event, probe in zip(CAUSES, json.loads((tmp_path / "out").read_text())["probes"], strict=True):
        assert probe["estimate"] == probe["fired"] * periods[event] == pytest.approx(counts[event], rel=0.01)
        assert_cause(event, {row["sym"]: row["estimate"] for row in probe["by"]})


@each_event
def test_stacks_of_a_probe(event, tmp_path):
    function, caller, _ = CAUSES[event]
    tally("cpc", "--soft", "--json", "-o", tmp_path / "out", "--by", "stack",
          f"{NAMES[event]}-user-{count_of(event) // 300}", "--", *COMMAND)
    probe, = json.loads((tmp_path / "out").read_text())["probes"]
    assert probe["by"][0]["stack"][:3] == [function, caller, "main"]
    assert probe["by"][0]["fired"] > 0.8 * probe["fired"]


def function(name, body):
    return f".type {name}, @function; {name}: {body}; .size {name}, . - {name};"


# Each has 1,000 of its event at `here`, in the middle of a block.
PLACES = {
    "D1mr": ("add $64, %rbx", "load (%rbx)"),
    "D1mw": ("add $64, %rbx", "store (%rbx)"),
    "DLmr": ("add $64, %rbx", "load (%rbx)"),
    "TLB": ("add $PAGE, %rbx", "load (%rbx)"),
    "Dr": ("nop", "load (%rbx)"),
    "bytes": ("strings 1", "rep movsb"),
    "atomics": ("nop", "lock incl (%rbx)"),
    "syscalls": ("mov $SYS_getppid, %eax", "syscall"),
    "mispredicts": ("call 1f; 1: movq $after, (%rsp)", "ret"),
}


@pytest.mark.parametrize("event", PLACES)
def test_every_event_is_sampled_at_its_instruction(event, tmp_path):
    before, here = PLACES[event]
    program = assemble(tmp_path, function("before", f"repeat 1000; {before}") + function("here", here)
                       + function("after", "nop; done; exit_with 0"))
    path, claimed, _ = record(tmp_path, "--soft", "-e", NAMES[event], "-c", 1, program)
    assert (perf_symbols(path)["here"], claimed) == (1000, count_of(event, [program]))


def test_a_string_of_many_periods_has_as_many_samples(tmp_path):
    program = assemble(tmp_path, "strings 1000000; rep stosb")
    assert record(tmp_path, "--soft", "-e", NAMES["bytes"], "-c", 1000, program)[1] == 1000


@pytest.mark.parametrize("start", ["start_thread", "start_process"])
def test_each_task_has_its_own_samples(start, tmp_path):
    program = assemble(tmp_path, f"{start}; sweep load, 1024, 64, 50; wait_for_child; end_thread")
    path, _, _ = record(tmp_path, "--soft", "-e", NAMES["D1mr"], "-c", 100, program)
    assert list(Counter(tid for tid, in perf_rows(path, "tid")).values()) == [pytest.approx(512, abs=2)] * 2
