"""Loading, attaching and delivery on the running kernel. With no event asking for a branch record,
the helper's answer is whatever the check program gets too: ENOENT where there is no LBR."""
import os
import re

import pytest

from probes import has, need
from support import BUILD, need_program, need_root, run

DELIVER = BUILD / "tests/deliver"


def deliver(*arguments, before=(), **options):
    need_root()
    need("bpf", "uprobes")
    return run(*before, DELIVER, *arguments, status=None, **options)


def check_delivered(result, expected):
    assert result.returncode == 0, result.stderr
    *snapshots, check = result.stdout.splitlines()
    assert snapshots == [f"{line} {check.split()[1]}" for line in expected]


@pytest.mark.parametrize("scope", ["child", "all"])
@pytest.mark.parametrize("trigger", ["entry", "return"])
def test_a_uprobe_delivers_each_call(trigger, scope):
    check_delivered(deliver(trigger, scope), ["child tag=7 signal=0"] * 3)


def test_a_read_that_changes_nothing_is_marked():
    """With no event to run the record, every read on a CPU after the first gives the same."""
    one_cpu = [need_program("taskset"), "-c", min(os.sched_getaffinity(0))]
    lines = deliver("entry", "child", before=one_cpu, env={"SHOW_UNCHANGED": "1"}).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["child", *["child", "unchanged"] * 2, "check"]


def test_a_uprobe_may_need_more_than_cap_perfmon():
    only = "--bounding-set=-all,+bpf,+perfmon,+dac_override"
    result = deliver("entry", "child", before=[need_program("setpriv"), only])
    # Kernels from before July 2025 take CAP_PERFMON.
    assert not result.returncode or "CAP_SYS_ADMIN" in result.stderr, result.stderr


def test_in_a_pid_namespace():
    unshare = [need_program("unshare"), "--pid", "--fork", "--mount-proc"]
    need("namespaces")
    check_delivered(deliver("entry", "child", before=unshare), ["child tag=7 signal=0"] * 3)


def test_only_the_signal_without_a_handler_is_a_crash():
    check_delivered(deliver("crash", "child"), ["child tag=0 signal=31"])


def test_a_kernel_function_fires_or_both_refusals_are_explained():
    prefix = "__x64" if os.uname().machine == "x86_64" else "__arm64"
    result = deliver(f"{prefix}_sys_getpriority%return", "child")
    if result.returncode and not has("kprobes"):
        cause, remedy = result.stderr.splitlines()
        assert "kprobe" in cause and "for fentry and fexit, " in remedy
    else:
        check_delivered(result, ["child tag=7 signal=0"] * 3 + ["other tag=7 signal=0"] * 2)


def test_without_privilege():
    need("bpf_call")
    drop = [need_program("setpriv"), "--bounding-set=-all"] if not os.geteuid() else []
    message = run(*drop, DELIVER, "entry", "child", status=1).stderr
    assert "privileged" in message and "CAP_BPF and CAP_PERFMON" in message


def test_no_branch_comes_before_the_snapshot():
    listing = run(need_program("llvm-objdump"), "-d", BUILD / "src/snapshot.bpf.o").stdout
    for name in "fentry", "fexit", "probe", "signal":
        first = re.search(r"\t(call \d+|if |goto |exit)", listing.split(f"<tally_{name}>:")[1])
        assert first[1] == "call 176"  # bpf_get_branch_snapshot, in linux/bpf.h
