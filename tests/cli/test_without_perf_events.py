"""Where perf_event_open is forbidden, as in a container, the software PMU counts what it can."""
import errno

import pytest

from counting import parse
from soft_support import by_hand, needs_translator
from support import PROGRAMS, TALLY, run, tally

pytestmark = needs_translator

KNOWN = PROGRAMS / "counted_branch_kinds"


def filtered(code=errno.EPERM):
    return PROGRAMS / "without_perf_events", code


@pytest.mark.parametrize("code", [errno.EPERM, errno.EACCES, errno.ENOSYS])
def test_plain_stat_counts_what_it_can_and_marks_the_rest(code):
    rows = {row["event"]: row for row in parse(run(*filtered(code), TALLY, "stat", "-j", KNOWN).stderr)}
    for event in "instructions", "branches":
        assert float(rows[event]["counter-value"]) == by_hand("branch_kinds")[event]
        assert "emulated" in rows[event]["note"]
    for event in "task-clock", "page-faults", "cycles":
        assert rows[event]["counter-value"] == "<not permitted>" and "seccomp" in rows[event]["note"]


def test_plain_record_samples_instructions(tmp_path):
    assert "software PMU" in run(*filtered(), TALLY, "record", "sh", "-c", ":", cwd=tmp_path).stderr
    assert "instructions" in tally("info", cwd=tmp_path).stdout


@pytest.mark.parametrize("command", ["stat", "record"])
def test_the_perf_link_keeps_to_the_kernel_and_names_the_way_out(command, tmp_path):
    (tmp_path / "perf").symlink_to(TALLY)
    words = [*filtered(), tmp_path / "perf", command, "true"]
    assert "TALLY_SOURCE=soft" in run(*words, status=125, cwd=tmp_path).stderr
    assert "software PMU" in run(*words, env={"TALLY_SOURCE": "soft"}, cwd=tmp_path).stderr
