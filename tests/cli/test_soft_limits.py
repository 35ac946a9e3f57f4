"""The translator's needs do not come out of the program's limits, and where they must, tally says so."""
import os
import shlex

import pytest

from soft_support import assert_unchanged, native, needs_translator, translated
from support import PROGRAMS, SANITIZED, TALLY, need_program

pytestmark = needs_translator

LIMITED = PROGRAMS / "limited"
LIMITS = ["-v 200000", "-Sv 200000", "-d 30000", "-Sd 30000"]


def under(limit):
    """A prefix for a command. Root gives up its right to raise a hard limit."""
    if SANITIZED:
        pytest.skip("not in a sanitized build: it needs terabytes of address space")
    shell = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh"]
    return shell if os.geteuid() else [need_program("setpriv"), "--bounding-set=-sys_resource", *shell]


def output_under_check(folder, command, launcher=()):
    script = f"{shlex.join(map(str, command))} > output"
    outcome = native(*launcher, TALLY, "check", "--soft", "--save", "b.json", "--", "sh", "-c", script,
                     cwd=folder)
    assert outcome.status == 0, outcome.stderr
    return (folder / "output").read_bytes()


@pytest.mark.parametrize("limit", LIMITS)
def test_threads_under_a_limit_that_the_command_sets(limit, tmp_path):
    command = [*under(limit), LIMITED, "threads", 300]
    expected = native(*command)
    assert expected.status == 0
    assert_unchanged(expected, translated(*command))
    assert output_under_check(tmp_path, command) == expected.stdout


@pytest.mark.parametrize("limit", LIMITS)
def test_threads_under_a_limit_that_tally_inherits(limit, tmp_path):
    command = [LIMITED, "threads", 100]
    expected = native(*under(limit), *command)
    assert expected.status == 0
    assert_unchanged(expected, translated(*command, launcher=[*under(limit), TALLY]))
    assert output_under_check(tmp_path, command, under(limit)) == expected.stdout


@pytest.mark.parametrize("limit, megabytes, answer", [
    ("-v 200000", 180, b"granted\n"), ("-v 200000", 210, b"refused\n"),
    ("-d 30000", 20, b"granted\n"), ("-d 30000", 40, b"refused\n"),
])
def test_the_limit_still_binds(limit, megabytes, answer, tmp_path):
    command = [*under(limit), LIMITED, "memory", megabytes]
    assert native(*command).stdout == output_under_check(tmp_path, command) == answer


def test_memory_that_a_hard_limit_withholds_is_named():
    launcher = [*under("-v 200000"), TALLY]
    assert "hard `ulimit -v`" in translated(LIMITED, "memory", 180, launcher=launcher).stderr
    assert not translated(LIMITED, "memory", 300, launcher=launcher).partial


def test_a_gate_counts_thousands_of_threads(tmp_path):
    command = [LIMITED, "threads", 4200]
    expected = native(*command)
    if "cannot start thread" in expected.stderr:
        pytest.skip("a resource limit or sandbox is in the way: too few threads")
    assert output_under_check(tmp_path, command) == expected.stdout


@pytest.mark.parametrize("how, reason", [("full", "arguments and environment"), ("mdwe", "PR_SET_MDWE")])
def test_an_exec_that_cannot_be_translated_has_its_own_reason(how, reason):
    command = [LIMITED, how, PROGRAMS / "counted_exit_only"]
    expected = native(*command)
    if expected.status == 77:
        pytest.skip("needs Linux 6.3: PR_SET_MDWE")
    outcome = translated(*command)
    assert outcome.status == expected.status and outcome.partial and reason in outcome.stderr


def test_the_longest_variable_is_no_obstacle():
    outcome = translated(LIMITED, "long", PROGRAMS / "counted_exit_only")
    assert (outcome.status, outcome.partial) == (7, False)
