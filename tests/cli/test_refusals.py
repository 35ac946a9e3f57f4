"""Each reason for a refusal is told apart, by stat and by doctor."""
import errno
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from counting import parse
from probes import has, need, paranoid_level
from support import PROGRAMS, TALLY, need_program, need_root, run, tally

NOBODY = 65534


def cause(doctor, name):
    return {check["name"]: check.get("cause") for check in json.loads(doctor.stdout)["checks"]}[name]


@pytest.fixture
def as_nobody():
    """Runs a copy of tally, in a folder that anyone can reach, without privileges."""
    need("software")
    if paranoid_level() != 2:
        pytest.skip("needs perf_event_paranoid to be 2")
    ids = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        copy = shutil.copy(TALLY, folder)
        yield lambda *arguments, **options: run(copy, *arguments, cwd=folder, **ids, **options)


def test_an_unprivileged_user_gets_user_space_with_a_note(as_nobody):
    faults, switches, in_kernel = parse(as_nobody("stat", "-j", "-e", "faults,cs,faults:k", "true").stderr)
    assert (faults["event"], faults["note"]) == ("faults", "user space only")
    assert float(faults["counter-value"]) > 0
    assert switches["counter-value"] == in_kernel["counter-value"] == "<not permitted>"
    assert "perf_event_paranoid is 2" in switches["note"]
    assert "faults: user space only" in as_nobody("stat", "-x,", "-e", "faults", "true").stderr
    assert "<not permitted>" in as_nobody("stat", "-e", "cs", "true").stderr


def test_a_setuid_program_is_not_counted_silently(as_nobody):
    mount = need_program("mount")
    if not os.stat(mount).st_mode & 0o4000 or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("a resource limit or sandbox is in the way: mount gains no privileges")
    assert "setuid" in parse(as_nobody("stat", "-j", "-e", "faults", mount, "--version").stderr)[0]["note"]


def test_whole_cpus_need_privileges(as_nobody):
    result = as_nobody("stat", "-a", "echo", "ran", status=125)
    assert "perf_event_paranoid is 2" in result.stderr and "paranoid=0" in result.stderr
    assert not result.stdout
    assert "perf_event_paranoid is 2" in cause(as_nobody("doctor", "--json"), "cpus")


def test_another_users_process(as_nobody):
    need_root()
    result = as_nobody("stat", "-e", "faults", "-p", os.getpid(), "true", status=125)
    assert "may not observe" in result.stderr


def test_unreadable_tracefs(as_nobody):
    need("tracepoints")
    if os.stat("/sys/kernel/tracing").st_mode & 0o001:
        pytest.skip("this machine has a tracefs that all may read")
    assert "not readable" in as_nobody("stat", "-e", "sched:sched_switch", "true", status=125).stderr


def test_missing_tracefs():
    need_root()
    hide = [need_program("unshare"), "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel && exec "$@"', "sh"]
    need("namespaces")
    assert "tracefs is missing" in cause(run(*hide, TALLY, "doctor", "--json"), "tracepoints")


@pytest.mark.parametrize("code", [errno.EPERM, errno.EACCES, errno.ENOSYS])
def test_seccomp(code):
    filtered = [PROGRAMS / "without_perf_events", code, TALLY]
    assert "seccomp" in run(*filtered, "stat", "--source=kernel", "true", status=125).stderr
    assert "seccomp" in cause(run(*filtered, "doctor", "--json"), "software")


def test_too_many_open_files():
    need("software")
    limited = ["sh", "-c", 'ulimit -n 20; exec "$@"', "sh", TALLY]
    result = run(*limited, "stat", "-e", ",".join(["faults"] * 30), "true", status=125)
    assert "too many open files: the limit is 20" in result.stderr


def test_no_pmu():
    need("software")
    if has("pmu"):
        pytest.skip("this machine has a PMU")
    assert "no PMU" in tally("stat", "-e", "cycles", "true").stderr
    offers = [line for line in tally("stat", "true").stderr.splitlines() if "--soft" in line]
    assert len(offers) == 1


def test_the_uprobe_pmu_needs_cap_sys_admin(as_nobody):
    need("uprobes")
    message = as_nobody("stat", "-e", "uprobe/retprobe=0/", "true", status=125).stderr
    assert "CAP_SYS_ADMIN" in message and "paranoid" not in message
