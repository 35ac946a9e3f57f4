"""Kernel triggers, and the unwinder, on arm64. The guest has no branch record, so the helper says ENOENT.

Its Linux 6.1 has no BPF trampolines, so kprobes stand in. With GUEST_KERNEL set to Linux 6.12, the
same tests run on fentry and fexit.
"""
import errno
import json

import pytest

from guest import boot
from support import BUILD

FUNCTION = "__arm64_sys_getpriority"
FIRED = f"tag=7 signal=0 errno={errno.ENOENT}"
CHECKED = [f"check errno={errno.ENOENT}"]

# What a return probe might leave, newest first: its own three branches, then the function's.
RECORD = ["bpf_get_branch_snapshot", "schedule", "migrate_disable", "trace_call_bpf",
          "__kretprobe_trampoline_handler", "migrate_disable", "vfs_read", "do_exit",
          "rw_verify_area", "vfs_read"]
FAKE_LBR = " ".join(f"$(grep -m 1 -i ' t {name}$' /proc/kallsyms | cut -c 1-16)" for name in RECORD)


@pytest.fixture(scope="module")
def results():
    return boot({
        "entry": f"deliver {FUNCTION} child",
        "return": f"deliver {FUNCTION}%return child",
        "all": f"deliver {FUNCTION}%return all",
        "uprobe": "deliver return child",
        "forbidden": "deliver do_debug_exception child",
        "no record": "tally branches --at kernel:vfs_read%return -a",
        "no source": "tally branches --on-crash true",
        "fake": f'FAKE_LBR="{FAKE_LBR}" tally-fake-lbr branches --json '
                "--at kernel:vfs_read%return cat /dev/null",
        "unwind": "unwind_self",
    }, files=[BUILD / "tally-fake-lbr"])


@pytest.mark.parametrize("name", ["entry", "return", "all"])
def test_a_kernel_function_fires_in_the_command_and_its_children(results, name):
    expected = [f"child {FIRED}"] * 3 + [f"other {FIRED}"] * 2 + CHECKED
    assert results[name].expect().stdout.splitlines() == expected


def test_uprobes(results):
    assert results["uprobe"].expect().stdout.splitlines() == [f"child {FIRED}"] * 3 + CHECKED


def test_both_refusals_are_explained(results):
    message = results["forbidden"].expect(1).stderr
    assert "no BPF trampolines" in message or "BTF does not describe" in message
    assert "allows no kprobe" in message and "its caller" in message


def test_a_pmu_without_a_record(results):
    assert "this CPU has no last branch record" in results["no record"].expect(125).stderr
    assert "software PMU cannot stand in" in results["no source"].expect(125).stderr


def test_a_kernel_function_with_a_made_up_record(results):
    snapshot = json.loads(results["fake"].expect().stdout)
    assert (snapshot["comm"], snapshot["wasted"]) == ("cat", 3)
    assert [branch["from_sym"] for branch in snapshot["branches"]] == ["vfs_read+0x0", "rw_verify_area+0x0"]


def test_unwinding_agrees_with_libgcc(results):
    stops, frames, disagreements = map(int, results["unwind"].expect().stdout.split())
    assert disagreements == 0 and stops > 1000 and frames > 6 * stops
