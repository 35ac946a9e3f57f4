"""Call chains for a user who may sample only user space."""
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from probes import need, paranoid_level
from sampling import HOT_SPOTS, NOBODY, perf_chains, public_copy
from support import need_root, run

TOUCHING = ["touch", "fault", "main"]


@pytest.fixture(name="folder", scope="module")
def folder_for_anyone():
    need_root()
    need("software")
    if paranoid_level() > 2:
        pytest.skip("needs perf_event_paranoid to be 0 to 2")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        public_copy(folder)
        shutil.copy(HOT_SPOTS, folder / "work")
        yield folder


def as_nobody(folder, *arguments):
    return run(folder / "tally", *arguments, "--", folder / "work", "faults", 50, cwd=folder, **NOBODY)


@pytest.mark.parametrize("event", ["page-faults", "page-faults:u"])
@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_record(folder, event, mode):
    as_nobody(folder, "record", "-e", event, "-c", 1, "--call-graph", mode)
    chains = perf_chains(folder / "perf.data")
    assert [chain[:3] for chain in chains if chain[0] == "touch"] == [TOUCHING] * 50


def test_cpc(folder):
    as_nobody(folder, "cpc", "page_faults-all-1", "--by", "stack", "--json", "-o", "probes")
    (probe,) = json.loads((folder / "probes").read_text())["probes"]
    assert [row["fired"] for row in probe["by"] if row["stack"][:3] == TOUCHING] == [50]
