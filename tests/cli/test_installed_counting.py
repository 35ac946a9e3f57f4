"""Counting a command through the library, however that was built, installed and linked."""
import errno
import re
import shlex

import pytest

from probes import need
from soft_support import by_hand
from support import BUILD, DATA, PROGRAMS, ROOT, SANITIZED, need_program, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="not in a sanitized build: it is not for installing")

EXAMPLE = ROOT / "examples" / "count_command.c"
OLD_PROGRAM = ROOT / "tests" / "release" / "against_0_1.c"
BUILT = BUILD / "examples" / "example_count_command"
WITHOUT_PMU = [PROGRAMS / "without_perf_events", errno.EPERM]


def install(prefix):
    run("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


@pytest.fixture(name="prefix", scope="module")
def installed_tree(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed") / "pre fix")


def library_folder(prefix):
    return next(prefix.rglob("libtally.a")).parent


def build(prefix, source, program, *options, headers=None):
    libraries = library_folder(prefix)
    run("cc", "-Wall", "-Wextra", "-Werror", *options, "-I", headers or prefix / "include", source,
        "-o", program, "-L", libraries, f"-Wl,-rpath,{libraries}", "-ltally")
    return program


def assert_counts_known_work(program, **options):
    need("soft")
    result = run(*WITHOUT_PMU, program, PROGRAMS / "counted_branch_kinds", **options)
    assert result.stdout == f"{by_hand('branch_kinds')['instructions']}\n"
    assert "emulated" in result.stderr and "partial" not in result.stderr


def test_from_the_build_folder(tmp_path):
    assert_counts_known_work(BUILT)
    run("cc", "-I", ROOT / "include", EXAMPLE, BUILD / "libtally.a", "-o", tmp_path / "example")
    assert_counts_known_work(tmp_path / "example", env={"PATH": ""})


@pytest.mark.parametrize("package", ["tally", "tally-recording"])
def test_pkg_config_serves_the_build_folder(tmp_path, package):
    flags = run(need_program("pkg-config"), "--cflags", "--libs", package,
                env={"PKG_CONFIG_PATH": str(BUILD)})
    run("cc", EXAMPLE, "-o", tmp_path / "example", *shlex.split(flags.stdout))
    assert_counts_known_work(tmp_path / "example", env={"PATH": ""})


@pytest.mark.parametrize("options", [[], ["-static"]], ids=["shared", "static"])
def test_under_a_prefix_given_only_when_installing(prefix, tmp_path, options):
    program = build(prefix, EXAMPLE, tmp_path / "example", *options)
    assert_counts_known_work(program, env={"PATH": ""})


def test_commands_processes_and_cpus_through_the_installed_library(prefix, tmp_path):
    """The unit tests of those use only what is public, so they serve here too."""
    libraries = library_folder(prefix)
    run("cc", "-D_GNU_SOURCE", f'-DBUILD_DIR="{BUILD}"', "-I", prefix / "include", "-I", ROOT / "src",
        "-I", ROOT / "tests", ROOT / "tests" / "count" / "others_test.c", "-o", tmp_path / "others",
        "-L", libraries, f"-Wl,-rpath,{libraries}", "-ltally", "-lcmocka")
    assert "[       OK ] wrong_targets_are_refused" in run(tmp_path / "others").stdout


def test_a_static_program_finds_a_moved_tree_on_path(tmp_path):
    need("soft")
    moved = install(tmp_path / "first").rename(tmp_path / "moved")
    program = build(moved, EXAMPLE, tmp_path / "example", "-static")
    assert_counts_known_work(program, env={"PATH": str(moved / "bin")})
    lost = run(*WITHOUT_PMU, program, "/bin/true", env={"PATH": ""}, status=1)
    assert not lost.stdout and "'tally-soft' is missing" in lost.stderr and "--soft" not in lost.stderr


def test_what_the_example_says_of_its_command():
    need("soft")
    assert int(run(BUILT, "sh", "-c", "exit 3", status=3).stdout) > 10_000
    assert "partial: a child outlived" in run(BUILT, "sh", "-c", "sleep 5 >&- 2>&- &").stderr
    missing = run(BUILT, "no such command", status=1)
    assert "cannot run" in missing.stderr and not missing.stdout


@pytest.mark.parametrize("options", [[], ["-static"]], ids=["shared", "static"])
def test_a_program_with_the_headers_of_release_0_1(prefix, tmp_path, options):
    need("software")
    program = build(prefix, OLD_PROGRAM, tmp_path / "old", *options, headers=DATA / "headers" / "0.1")
    assert "task-clock" in run(program).stdout


def test_what_release_0_1_exported_keeps_its_version(prefix):
    headers = " ".join(path.read_text() for path in (DATA / "headers" / "0.1" / "tally").iterdir())
    declared = set(re.findall(r"TALLY_API[^;(#]*?\b(tally_\w+)\(", headers))
    symbols = run(need_program("nm"), "-D", "--defined-only", library_folder(prefix) / "libtally.so.0").stdout
    assert set(re.findall(r"(tally_\w+)@@TALLY_0\.1\n", symbols)) == declared
    assert declared <= set(re.findall(r"tally_\w+", OLD_PROGRAM.read_text()))
