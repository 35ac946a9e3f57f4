"""CI fails on a skip whose reason is not on the list, in pytest and in the unit tests."""
import shutil
import sys

import pytest

from support import ROOT, run

CASES = [("needs root", "1", 0), ("broken", "1", 1), ("needs rootkits", "1", 1), ("broken", "", 0)]


@pytest.mark.parametrize("reason, strict, status", CASES)
@pytest.mark.parametrize("test", [
    "def test(): pytest.skip(REASON)",
    "@pytest.mark.skip(reason=REASON)\ndef test(): pass",
    "pytest.skip(REASON, allow_module_level=True)",
], ids=["in the test", "by a mark", "of a module"])
def test_pytest(tmp_path, test, reason, strict, status):
    for name in "conftest.py", "skips.txt":
        shutil.copy(ROOT / "tests" / name, tmp_path)
    (tmp_path / "test_passes.py").write_text("def test(): pass")
    (tmp_path / "test_skips.py").write_text(f"import pytest\nREASON = {reason!r}\n{test}")
    result = run(sys.executable, "-m", "pytest", cwd=tmp_path, status=None,
                 env={"TALLY_STRICT_SKIPS": strict, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert bool(result.returncode) == (f"lacks: {reason}" in result.stdout) == status


@pytest.mark.parametrize("reason, strict, status", CASES)
def test_unit_tests(tmp_path, reason, strict, status):
    (tmp_path / "log").write_text(f"[ RUN ] a\nskipped: needs Linux 6.3\n[ RUN ] b\nskipped: {reason}\n")
    result = run(ROOT / "scripts/unit-skips", tmp_path / "log", status=status,
                 env={"TALLY_STRICT_SKIPS": strict})
    assert f"SKIPPED [1] {reason}\n" in result.stdout
