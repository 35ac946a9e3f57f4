"""The unwinder against libgcc's."""
from support import BUILD, run


def test_the_same_chain_at_every_instruction():
    stops, frames, disagreements = map(int, run(BUILD / "tests/unwind_self").stdout.split())
    assert disagreements == 0 and stops > 1000 and frames > 8 * stops
