"""Many commands in one boot of the arm64 guest. A module boots once, in a fixture:

    @pytest.fixture(scope="module")
    def results():
        return boot({"count": "tally stat -x, -e instructions:u ./loop"})
"""
import base64
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import BUILD, ROOT, need_program, run

MARK = "==guest-result=="


@dataclass(frozen=True)
class Result:
    status: int
    output: bytes  # standard output; `cat FILE` brings a file back
    stderr: str

    @property
    def stdout(self):
        return self.output.decode(errors="replace")

    def expect(self, status=0):
        assert self.status == status, self.stderr
        return self


def script_for(commands):
    lines = ["export PATH=$PWD:$PATH"]
    for command in commands:
        lines += [f"sh -c {shlex.quote(command)} >/tmp/.stdout 2>/tmp/.stderr",
                  f"echo {MARK} $?; base64 /tmp/.stdout; echo :; base64 /tmp/.stderr"]
    return "\n".join(lines) + "\n"


def parse_result(text):
    status, streams = text.split("\n", 1)
    output, errors = map(base64.b64decode, streams.split(":"))
    return Result(int(status), output, errors.decode(errors="replace"))


def boot(commands, *, files=(), with_perf=False, timeout=300, env=None):
    """Run a dict of shell commands in order, as root, and return each one's Result under its key.

    They share a folder, first in PATH, that holds tally, the programs built from this folder's
    C files and copies of `files`. `with_perf` adds Debian's perf; `env` is for run-in-guest.
    """
    need_program("qemu-system-aarch64")
    if not (BUILD / "overlay").exists():
        pytest.skip("needs the cross build that ./dev test-guest makes")
    settings = {"GUEST_TIMEOUT": str(timeout), "GUEST_OVERLAY": str(BUILD / "overlay") * with_perf}
    with tempfile.TemporaryDirectory() as folder:
        for file in [BUILD / "tally", BUILD / "tally-full", *BUILD.glob("guest/*"), *files]:
            shutil.copy(file, folder)
        Path(folder, ".commands").write_text(script_for(commands.values()))
        console = run(ROOT / "tests/guest/run-in-guest", "arm64", folder, "sh", ".commands",
                      env=settings | (env or {}), timeout=timeout + 60, errors="replace").stdout
    return dict(zip(commands, map(parse_result, console.split(MARK)[1:]), strict=True))
