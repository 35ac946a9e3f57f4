"""libtally-recording as it is installed, beside perf script."""
import re
import shutil

import pytest

import perfdata as pd
from perfdata import Recording, perf, perf_record
from soft_support import needs_translator
from support import BUILD, PROGRAMS, ROOT, SANITIZED, need_program, run, tally
from symbolizing import offset_of

pytestmark = pytest.mark.skipif(SANITIZED, reason="not in a sanitized build: it is not for installing")

EXAMPLE = ROOT / "examples" / "read_recording.c"
EMULATED, LOST, CHANGED_FILE, MODELLED = "caveat 1", "caveat 4", "caveat 5", "caveat 7"


@pytest.fixture(name="libraries", scope="module")
def installed_library_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    (description,) = (folder / "first").rename(folder / "moved").rglob("tally-recording.pc")
    return description.parents[1]


@pytest.fixture(name="recorded", scope="module")
def recorded_by_perf(tmp_path_factory):
    return perf_record(tmp_path_factory.mktemp("recorded") / "perf.data", "-e", "cpu-clock:u", "-F", "500",
                       "-g", PROGRAMS / "call_graph")


def build(libraries, source, program, *options, package="tally-recording"):
    flags = run(need_program("pkg-config"), "--cflags", "--libs", package,
                *["--static"] * ("-static" in options), env={"PKG_CONFIG_PATH": str(libraries / "pkgconfig")})
    run("cc", "-Wall", "-Wextra", "-Werror", *options, source, "-o", program, *flags.stdout.split(),
        f"-Wl,-rpath,{libraries}")
    return program


def assert_reads_as_perf_does(program, path):
    def own_frames(text):
        return re.findall(r"(\S+) \(\S+/call_graph\)", text)

    ours, theirs = run(program, path).stdout, perf("script", "-i", path).stdout
    assert own_frames(ours) == own_frames(re.sub(r"\+0x\w+", "", theirs)) and "heavy" in own_frames(ours)
    assert re.findall(r"(\d+) cpu-clock:u", ours) == re.findall(r"(\d+) cpu-clock:u", theirs)


@pytest.mark.parametrize("options", ["-std=c99", "-static", "-xc++"])
def test_pkg_config(libraries, recorded, tmp_path, options):
    assert_reads_as_perf_does(build(libraries, EXAMPLE, tmp_path / "example", options), recorded)


@needs_translator
def test_a_modelled_event_has_a_caveat_of_its_own(libraries, tmp_path):
    tally("record", "--soft", "-e", "cycles", "-c", 10000, "true", cwd=tmp_path)
    reader = build(libraries, ROOT / "tests/profile/print_lines.c", tmp_path / "print_lines")
    assert {MODELLED, EMULATED} <= set(run(reader, tmp_path / "perf.data").stdout.splitlines())


def test_find_package(libraries, recorded, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user C)
        find_package(tally 0.1 REQUIRED)
        foreach(name recording recording_static)
          add_executable(${{name}} {EXAMPLE})
          target_link_libraries(${{name}} PRIVATE tally::${{name}})
        endforeach()
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path, "-G", "Ninja", f"-Dtally_DIR={libraries}/cmake/tally")
    run("cmake", "--build", tmp_path)
    for name in ("recording", "recording_static"):
        assert_reads_as_perf_does(tmp_path / name, recorded)


def test_only_the_listed_functions_are_exported(libraries):
    listed = set(re.findall(r"(tally_\w+);", (ROOT / "src" / "libtally-recording.map").read_text()))
    for flag, library in (("-D", "libtally-recording.so"), ("-g", "libtally-recording.a")):
        symbols = run(need_program("nm"), flag, "--defined-only", libraries / library).stdout
        assert set(re.findall(r"(?m)^\w+ [^A] (\w+)", symbols)) == listed
    assert all((libraries.parent / "share/man/man3" / f"{name}.3").is_file() for name in listed)


def test_counting_loads_none_of_it(libraries, tmp_path):
    program = build(libraries, ROOT / "examples" / "count_region.c", tmp_path / "count", "-Wl,--no-as-needed",
                    package="tally")
    assert set(re.findall(r"(lib[\w-]+)\.so\S* =>", run("ldd", program).stdout)) == {"libtally", "libc"}


def test_lines_losses_and_changed_files(libraries, tmp_path):
    reader = build(libraries, ROOT / "tests/profile/print_lines.c", tmp_path / "print_lines")
    source, program = tmp_path / "prog.c", tmp_path / "prog"
    source.write_text("\n\nint main(void) { for (volatile long i = 0; i < 30000000; i++); }\n")
    run("cc", "-g", source, "-o", program)
    recording = Recording()
    recording.mmap(1, 0x10000, 0x10000, str(program))
    recording.sample(0x10000 + offset_of(program, "main"))
    recording.add_side(pd.LOST, recording.pack("QQ", 1, 7))
    lines = run(reader, recording.save(tmp_path)).stdout.splitlines()
    assert lines[:2] == [f"main {source}:3", "lost 7"] and LOST in lines and CHANGED_FILE not in lines

    path = perf_record(tmp_path / "perf.data", "-e", "cpu-clock:u", "--buildid-mmap", program)
    shutil.copy(reader, program)
    lines = run(reader, path).stdout.splitlines()
    assert CHANGED_FILE in lines and not any(line.startswith("main ") for line in lines)


def test_the_example_keeps_names_from_driving_the_terminal(libraries, tmp_path):
    recording = Recording(fields=pd.USUAL | pd.CALLCHAIN)
    recording.comm(1, "a\x1b[2J")
    recording.stack("b\nc")
    example = build(libraries, EXAMPLE, tmp_path / "example")
    assert run(example, recording.save(tmp_path)).stdout == "a?[2J 1: 1 cycles\n\tb?c (b?c)\n"


def test_a_corrupt_file_is_an_error_from_the_other_library(libraries, tmp_path):
    recording = Recording()
    recording.add(200, bytes(8))
    result = run(build(libraries, EXAMPLE, tmp_path / "example"), recording.save(tmp_path), status=1)
    assert "is corrupt at offset" in result.stderr
