"""Faults, signals, changing code, processes and threads: the programs of tests/soft/scenarios."""
import re

import pytest

from soft_support import (EVENT_SETS, ORACLE_EVENTS, SOURCES, assert_unchanged, native, needs_translator,
                          stepped, translated)
from support import PROGRAMS

pytestmark = needs_translator

SKIPPED = 77


def scenarios(*kinds):
    return [name for path in sorted(SOURCES.glob("scenarios/*.c"))
            for kind, name in re.findall(r"^(\w*)SCENARIO\((\w+)\)", path.read_text(), re.M) if kind in kinds]


@pytest.fixture
def play(tmp_path_factory):
    def play(runner, linking, name, verb="run", **options):
        outcome = runner(PROGRAMS / f"scenarios_{linking}", verb, name, timeout=60,
                         cwd=tmp_path_factory.mktemp("scenario"), **options)
        if outcome.status == SKIPPED and runner is not translated:
            pytest.skip(outcome.stderr)
        assert outcome.status == 0, outcome.stderr
        return outcome
    return play


@pytest.mark.parametrize("linking, events", [("pie", "plain"), ("static", "all"), ("large", "plain")])
@pytest.mark.parametrize("name", scenarios("", "COUNTED_"))
def test_behaves_as_natively(play, name, linking, events):
    assert_unchanged(play(native, linking, name), play(translated, linking, name, events=EVENT_SETS[events]))


@pytest.mark.parametrize("linking", ["static", "large"])
@pytest.mark.parametrize("name", scenarios("COUNTED_"))
def test_counts_as_the_oracle_does(play, name, linking):
    def cost(runner):
        whole, frame = (play(runner, linking, name, verb).counts for verb in ("run", "not"))
        return {event: whole[event] - frame[event] for event in ORACLE_EVENTS}

    assert cost(stepped) == cost(translated)


@pytest.mark.parametrize("linking", ["pie", "static", "large"])
@pytest.mark.parametrize("name", scenarios("EXOTIC_"))
def test_untranslatable_code_still_runs(play, name, linking):
    assert play(native, linking, name).stdout == play(translated, linking, name).stdout
