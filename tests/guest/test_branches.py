"""Kprobes, and the unwinder, on arm64. The guest has no branch record, so the helper says ENOENT."""
import errno

import pytest

from guest import boot

FUNCTION = "__arm64_sys_getpriority"
FIRED = f"tag=7 signal=0 errno={errno.ENOENT}"
CHECKED = [f"check errno={errno.ENOENT}"]


@pytest.fixture(scope="module")
def results():
    return boot({
        "entry": f"deliver {FUNCTION} child",
        "return": f"deliver {FUNCTION}%return child",
        "all": f"deliver {FUNCTION}%return all",
        "uprobe": "deliver return child",
        "forbidden": "deliver do_debug_exception child",
        "unwind": "unwind_self",
    })


@pytest.mark.parametrize("name", ["entry", "return", "all"])
def test_kprobes_stand_in_for_trampolines(results, name):
    expected = [f"child {FIRED}"] * 3 + [f"other {FIRED}"] * 2 + CHECKED
    assert results[name].expect().stdout.splitlines() == expected


def test_uprobes(results):
    assert results["uprobe"].expect().stdout.splitlines() == [f"child {FIRED}"] * 3 + CHECKED


def test_both_refusals_are_explained(results):
    message = results["forbidden"].expect(1).stderr
    assert "no BPF trampolines" in message and "allows no kprobe" in message and "its caller" in message


def test_unwinding_agrees_with_libgcc(results):
    stops, frames, disagreements = map(int, results["unwind"].expect().stdout.split())
    assert disagreements == 0 and stops > 1000 and frames > 6 * stops
