"""Names from perf maps and kallsyms."""
import os
import re
from pathlib import Path

import pytest

from probes import need
from support import need_program, run
from symbolizing import names

MAP = "1000 20 LazyCompile:*first /app/a.js:1\n0x2000 0x1F </script>\n"
KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext
ffffffff81000000 T _text
ffffffff81000100 t do_work
ffffffff81000200 T _etext
ffffffffc0000000 t module_work\t[widget]
"""


def jit_names(root, contents, positions):
    (root / "tmp").mkdir(exist_ok=True)
    (root / "tmp/perf-1.map").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return names("jit", positions, root=root)


@pytest.mark.parametrize("contents", [
    MAP, MAP.rstrip(), MAP.replace("\n", "\r\n"), "\ufeff" + MAP, MAP.encode("utf-16"),
    "\n" + MAP.replace("\n", "  \n\n  "), MAP.replace("0 ", "0\t").replace("0x", "0X"),
])
def test_perf_maps_as_they_are_saved(tmp_path, contents):
    assert jit_names(tmp_path, contents, [0xfff, 0x1000, 0x101f, 0x1020, 0x201e]) == (
        ["", "LazyCompile:*first /app/a.js:1", "LazyCompile:*first /app/a.js:1", "", "</script>"], "")


def test_newer_code_replaces_older(tmp_path):
    assert jit_names(tmp_path, "1000 30 old\n1010 10 new\n", [0x1000, 0x1010, 0x1020])[0] == [
        "old", "new", "old"]


def test_bad_lines_are_reported_and_the_rest_is_used(tmp_path):
    found, warnings = jit_names(tmp_path, MAP + "start size name\nffffffffffffffff 2 wraps\n3000 1", [0x2000])
    assert found == ["</script>"] and "perf-1.map:3:" in warnings and "3 such lines" in warnings


def test_a_perf_map_that_is_not_text(tmp_path):
    found, warnings = jit_names(tmp_path, b"1000 20 a\0b\n", [0x1000])
    assert found == [""] and "NUL" in warnings
    (tmp_path / "tmp/perf-1.map").unlink()
    os.mkfifo(tmp_path / "tmp/perf-1.map")
    assert names("jit", [0x1000], root=tmp_path) == ([""], "")


@pytest.mark.parametrize("raw, readable", [
    ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"),
    ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.123", "core::ptr::drop_in_place"),
    ("_ZN4shop15Basket$LT$T$GT$5total17h0123456789abcdefE", "shop::Basket<T>::total"),
    ("_RNvNtCs1234_4shop4cart5total", "shop::cart::total"),
    ("_ZN4shop5totalEi@plt", "shop::total@plt"),
    ("_ZN4shop5totalEi.cold", "shop::total"),
    ("_Zebra", "_Zebra"),
    ("_Run", "_Run"),
])
def test_demangling(tmp_path, raw, readable):
    assert jit_names(tmp_path, f"1 1 {raw}\n", [1])[0] == [readable]


def test_a_saved_kallsyms_follows_the_kernel_to_where_it_was(tmp_path):
    (tmp_path / "k").write_text(KALLSYMS)
    places = [0xffffffff81000000, 0xffffffff810001ff, 0xffffffffb0000000, 0xffffffffc0000010]
    assert names("kernel", places, kallsyms=tmp_path / "k", text="ffffffff81000000") == (
        ["_text", "do_work", "", "module_work"], "")
    moved = [0xffffffff81000100, 0xffffffff83000100, 0xffffffffc0000010, 0xffffffffc2000010]
    assert names("kernel", moved, kallsyms=tmp_path / "k", text="ffffffff83000000")[0] == [
        "", "do_work", "", ""]


def test_hidden_kernel_addresses_are_explained(tmp_path):
    (tmp_path / "k").write_text(re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS))
    found, warnings = names("kernel", [0, 0xffffffff81000100], kallsyms=tmp_path / "k")
    assert found == ["", ""] and "kptr_restrict" in warnings


def test_this_kernel_names_only_its_own_recordings():
    need("kallsyms")
    listed = {name: int(address, 16) for address, name in re.findall(
        r"(?m)^(\w+) \w (_text|_etext|vfs_read)$", Path("/proc/kallsyms").read_text())}
    own_id = run(need_program("perf"), "buildid-list", "-k").stdout.strip()
    release, place = os.uname().release, [listed["vfs_read"] + 1]
    text, end = f"{listed['_text']:x}", f"{listed['_etext']:x}"
    for same in {"id": own_id, "release": "0.1"}, {"release": release}, {"text": text, "end": end}:
        assert names("kernel", place, **same) == (["vfs_read"], "")
    for other in {"id": "ab" * 20, "release": release}, {"release": "0.1"}, {"text": text}, {}:
        found, warnings = names("kernel", place, **other)
        assert found == [""] and "kernel addresses have no names" in warnings
