"""A command is found and started as execvp() would, on either source. env(1) is the witness."""
import pytest

from probes import need
from soft_support import needs_translator
from support import TALLY, need_program, run

SOURCES = [pytest.param(["-e", "faults"], id="kernel"),
           pytest.param(["--soft", "-e", "instructions:u"], id="soft", marks=needs_translator)]

CASES = [("tool", "missing:file:good"), ("tool", "forbidden:good"), ("tool", "folder:good"),
         ("tool", "orphaned:good"), ("tool", "forbidden:missing"), ("tool", "bare:good"), ("tool", ":good"),
         ("tool", "missing:"), ("tool", ""), ("tool", "x" * 5000 + "/y:good"), ("absent", "good"),
         ("", "good"), ("good/tool", "missing"), ("forbidden/tool", "good"), ("file/tool", "good")]


@pytest.fixture(name="folder", scope="module")
def candidates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("path")
    (folder / "file").touch()
    (folder / "folder" / "tool").mkdir(parents=True)
    for name, first_line, mode in [("good", "#!/bin/sh", 0o755), (".", "#!/bin/sh", 0o755),
                                   ("forbidden", "#!/bin/sh", 0o644), ("bare", "", 0o755),
                                   ("orphaned", "#!/absent", 0o755)]:
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "tool").write_text(f'{first_line}\necho {name} "$@"\n')
        (folder / name / "tool").chmod(mode)
    return folder


@pytest.mark.parametrize("source", SOURCES)
def test_the_same_program_runs_or_none(folder, source):
    need("software")
    for name, path in CASES:
        options = {"cwd": folder, "env": {"PATH": path}, "status": None}
        expected = run(need_program("env"), name, "word", **options)
        found = run(TALLY, "stat", *source, "--", name, "word", **options)
        if len(path) < 4096:  # glibc takes such a folder for the current one
            assert (found.returncode, found.stdout) == (expected.returncode, expected.stdout), (name, path)
        else:
            assert found.stdout == "good word\n"
