"""The oracle and the hand counts vouch for each other."""
import pytest

from soft_support import COUNTED, ORACLE_EVENTS, by_hand, needs_translator, stepped
from support import PROGRAMS

pytestmark = needs_translator


@pytest.mark.parametrize("name", [name for name, text in COUNTED.items() if "Too long" not in text])
def test_oracle_agrees_with_the_hand_count(name):
    expected = by_hand(name)
    outcome = stepped(PROGRAMS / f"counted_{name}")
    assert outcome.counts == {event: expected[event] for event in ORACLE_EVENTS}
    assert outcome.status == expected["status"]


def test_oracle_lists_the_taken_branches(tmp_path):
    stepped(PROGRAMS / "counted_branch_kinds", flags=["-b", tmp_path / "branches"])
    kinds = [line.split()[3] for line in (tmp_path / "branches").read_text().splitlines()]
    one_round = "CALL RET IND_CALL RET IND_CALL RET CALL RET UNCOND IND IND COND COND COND COND COND"
    assert kinds == (one_round.split() * 100)[:-1]
