"""libtally as other programs see it."""
import re

import pytest

from probes import need
from support import BUILD, ROOT, SANITIZED, TALLY, machine, need_program, run


def defined_symbols(*arguments):
    lines = run(need_program("nm"), "--defined-only", "--extern-only", *arguments).stdout.splitlines()
    return {line.split()[2].split("@")[0] for line in lines if re.match(r"\w+ [^A] ", line)}


@pytest.mark.parametrize("library", ["libtally", "libtally-recording"])
def test_headers_version_script_and_libraries_agree(library):
    headers = " ".join(path.read_text() for path in (ROOT / "include" / "tally").glob("*.h")
                       if (path.name == "recording.h") == (library == "libtally-recording"))
    declared = set(re.findall(r"TALLY_API[^;(#]*?\b(tally_\w+)\(", headers))
    listed = set(re.findall(r"(tally_\w+);", (ROOT / "src" / f"{library}.map").read_text()))
    assert declared and declared == listed == defined_symbols("-D", BUILD / f"{library}.so")
    assert {name for name in defined_symbols(BUILD / f"{library}.a") if not name.startswith("__")} == listed


@pytest.mark.parametrize("compiler, language, standard", [("gcc", "c", "c99"), ("g++", "c++", "c++11")])
def test_the_header_and_static_library_serve_c_and_cpp(tmp_path, compiler, language, standard):
    run(need_program(compiler), f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror",
        "-I", ROOT / "include", "-x", language, ROOT / "examples" / "encode_events.c", "-x", "none",
        BUILD / "libtally.a", *(["-fsanitize=address,undefined"] if SANITIZED else []),
        "-o", tmp_path / "example")
    assert run(tmp_path / "example", "cycles", machine("alderlake")).stdout == (
        "cycles: type 0, config 0x800000000, led by event 0\n"
        "cycles: type 0, config 0x400000000, led by event 1\n")


def test_the_examples():
    need("software")
    assert "config 0x1, led by event 0" in run(BUILD / "examples" / "example_encode_events",
                                               "{cycles,instructions}", machine("vm")).stdout
    faults = re.search(r"(\d+) +page-faults", run(BUILD / "examples" / "example_count_region").stdout)
    assert int(faults[1]) >= 999  # the first of its 1,000 pages may be shared with other data


def test_a_plain_count_loads_only_libc():
    if SANITIZED:
        pytest.skip("not in a sanitized build: it has more libraries")
    assert re.findall(r"NEEDED.*\[(.*)\]", run(need_program("readelf"), "-d", TALLY).stdout) == ["libc.so.6"]
