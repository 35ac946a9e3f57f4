"""Paths and helpers for the tests of the command."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TALLY_BUILD", ROOT / "build")).resolve()
TALLY = BUILD / "tally"
PROGRAMS = BUILD / "tests" / "programs"
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"
SANITIZED = "TALLY_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


def run(*command, status=0, env=None, timeout=120, **options):
    """Run a command and check its exit status, unless `status` is None. `env` adds variables."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    options.setdefault("text", True)
    result = subprocess.run([str(word) for word in command], timeout=timeout, check=False,
                            env=os.environ | {"LC_ALL": "C"} | (env or {}), **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def tally(*arguments, **options):
    return run(TALLY, *arguments, **options)


def machine(name):
    return DATA / "machines" / f"{name}.sysfs"


def need_program(name):
    """The path of an installed program; skips the test without it."""
    return shutil.which(name, path="/usr/bin:/bin:/usr/sbin:" + os.environ["PATH"]) or pytest.skip(
        f"{name} is not installed")


def need_shared(path):
    """A file that the project may not contain; skips the test without it."""
    return SHARED / path if (SHARED / path).exists() else pytest.skip(f"../shared/{path} is absent")


def need_root():
    if os.geteuid():
        pytest.skip("needs root")
