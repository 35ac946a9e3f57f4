"""What the archive holds, and that it holds the same every time."""
import os
import re
import shutil

import pytest

from probes import need
from support import ROOT, need_program, run
from workflow import Runner, commit_benchmark, new_repository


def test_the_checksum(archive):
    assert run("sha256sum", "-c", f"{archive}.sha256", cwd=archive.parent).stdout == f"{archive.name}: OK\n"


@pytest.mark.parametrize("path", [
    "include/tally/region.h", "share/man/man1/tally-check.1", "share/man/man3/libtally.3",
    "share/bash-completion/completions/tally", "share/zsh/site-functions/_tally",
    "share/doc/tally/install.md"])
def test_it_holds(unpacked, path):
    assert (unpacked / path).stat().st_size


@pytest.mark.parametrize("symbol, source", [
    ("__libc_start_main", "glibc"), ("_Unwind_Resume", "gcc-*"), ("dwarf_begin_elf", "elfutils"),
    ("pfm_initialize", "libpfm4"), ("json_loadb", "jansson"), ("ZSTD_compressStream2", "libzstd"),
    ("inflate", "zlib"), ("lzma_code", "xz-utils"), ("BZ2_bzDecompress", "bzip2"),
    ("tep_alloc", "libtraceevent"), ("bpf_object__load", "libbpf"), ("ZydisDecoderInit", "zydis"),
    ("cplus_demangle_v3_callback", "libiberty"), ("newterm", "ncurses"),
    ("libdeflate_zlib_decompress", "libdeflate")])
def test_each_library_has_its_licence(unpacked, symbol, source):
    assert f" {symbol}\n" in run("nm", unpacked / "libexec" / "tally" / "tally-full").stdout
    licences = unpacked / "share" / "doc" / "tally" / "licences"
    (licence,) = licences.glob(f"{source}.txt")
    assert f"\n{licence.stem} " in "\n" + (licences / "SOURCES").read_text()
    for name in re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", licence.read_text()):
        assert (licences / "common" / name).is_file()


@pytest.mark.parametrize("options", [[], ["-static"]], ids=["shared", "static"])
def test_its_library_links(unpacked, tmp_path, options):
    need("soft")
    flags = run(need_program("pkg-config"), "--cflags", "--libs", "tally",
                env={"PKG_CONFIG_PATH": str(unpacked / "lib" / "pkgconfig")}).stdout.split()
    run("cc", *options, ROOT / "examples" / "count_command.c", "-o", tmp_path / "example", *flags)
    counted = run(tmp_path / "example", "/bin/true",
                  env={"LD_LIBRARY_PATH": str(unpacked / "lib"), "PATH": str(unpacked / "bin")})
    assert int(counted.stdout) > 10_000


def test_it_loads_no_code_of_the_machines(unpacked, tmp_path):
    """A home folder needs a name service, and this file a character set; libdw looks for debuginfod."""
    need("soft", "ptrace")
    (tmp_path / "base.json").write_text("{}", encoding="utf-16")
    for arguments in (("compare", "--soft", "-r3", "--by", "sym", "true ~nobody-at-all", "true"),
                      ("check", "--against", "base.json", "true")):
        run(need_program("strace"), "-e", "trace=openat,execve", "-o", "calls", unpacked / "bin" / "tally",
            *arguments, cwd=tmp_path, status=None, env={"DEBUGINFOD_URLS": f"file://{tmp_path}"})
        calls = (tmp_path / "calls").read_text()
        assert "tally-full" in calls
        assert not re.search(r"libnss|gconv/.*\.so|debuginfod\.so|ld\.so\.cache", calls)


def test_the_action_builds_the_same_bytes_elsewhere_and_then_caches_them(archive, tmp_path):
    need("soft")
    checkout = tmp_path / "another place" / "tally"
    shutil.copytree(ROOT, checkout, copy_function=shutil.copy,
                    ignore=lambda folder, _: {"build", ".git"} if folder == str(ROOT) else ())
    repository = new_repository(tmp_path / "project")
    commit_benchmark(repository, 200)
    commit_benchmark(repository, 220)
    runner = Runner(tmp_path, repository, action=checkout)
    mask = os.umask(0o077)
    try:
        first = runner.run(env={"TZ": "Asia/Tokyo"}, timeout=1800)
    finally:
        os.umask(mask)
    assert first.outputs["verdict"] == "regression", first.log
    (cached,) = runner.cache.glob("*/*.tar.gz")
    assert cached.read_bytes() == archive.read_bytes()

    (checkout / "dev").unlink()
    assert runner.run().outputs["verdict"] == "regression"
    cached.write_bytes(b"damaged")
    assert "could not be built" in runner.run().log
