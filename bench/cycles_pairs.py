"""The pairs that the cost model is scored on: those of pairs/, and real programs at -O2 and -O0."""
import hashlib
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ROOT, Command, Skip, need_program

FIT, HELD_OUT = HALVES = ("fit", "held out")

PAIRS = str(BUILD / "bench" / "bench_pairs")
CACHE = BUILD / "bench" / "programs"
DRIVERS = ROOT / "bench" / "drivers"
STB = Path("/usr/include/stb")

# A program's sources are Debian's, after a driver of ours where they have no main().
IMAGE = [DRIVERS / "image.c", STB / "stb_image.h", STB / "stb_image_write.h", STB / "stb_image_resize.h"]
REAL_PROGRAMS: dict[str, tuple[list[Path], list[str]]] = {
    "duktape": ([DRIVERS / "duktape.c", Path("/usr/share/duktape/duktape.c")], []),
    "stb-png": (IMAGE, ["png"]),
    "stb-jpeg": (IMAGE, ["jpeg"]),
    "zlib-enough": ([Path("/usr/share/doc/zlib1g-dev/examples/enough.c")], ["150", "9", "15"]),
    "xxhash": ([DRIVERS / "xxhash.c", Path("/usr/include/xxhash.h")], []),
    "stb-resize": (IMAGE, ["resize"]),
    "stb-sprintf": ([DRIVERS / "format.c", STB / "stb_sprintf.h"], []),
    "stb-perlin": ([DRIVERS / "noise.c", STB / "stb_perlin.h"], []),
}

# Compiles a library that is one header.
WITH_CODE = ["-x", "c", "-DXXH_STATIC_LINKING_ONLY", "-DXXH_IMPLEMENTATION",
             *(f"-DSTB_{name}_IMPLEMENTATION"
               for name in ("IMAGE", "IMAGE_WRITE", "IMAGE_RESIZE", "SPRINTF", "PERLIN"))]


@dataclass(frozen=True)
class Pair:
    name: str
    cause: str
    half: str
    fast: Command
    slow: Command


def build(sources: Sequence[Path], level: str) -> str:
    """The path of the program, which is compiled once for each compiler and text of the sources."""
    gcc = need_program("gcc")
    digest = hashlib.sha256(subprocess.check_output([gcc, "--version"]))
    for source in sources:
        if not source.exists():
            raise Skip(f"{source} is not installed")
        digest.update(source.read_bytes())
    program = CACHE / f"{sources[0].stem}{level}-{digest.hexdigest()[:12]}"
    if not program.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            objects = [f"{folder}/{number}.o" for number in range(len(sources))]
            for source, output in zip(sources, objects):
                subprocess.run([gcc, level, "-w", *(WITH_CODE if source.suffix == ".h" else []),
                                "-c", source, "-o", output], check=True)
            subprocess.run([gcc, *objects, "-lm", "-o", f"{folder}/program"], check=True)
            Path(folder, "program").replace(program)
    return str(program)


def half_of(position: int) -> str:
    """Each cause's pairs are dealt in turn, so that the halves have the same mix of causes."""
    return HALVES[position % 2]


def written_pairs() -> Iterator[Pair]:
    seen: Counter[str] = Counter()
    for line in subprocess.check_output([PAIRS, "list"], text=True).splitlines():
        cause, name = line.split()
        yield Pair(name, cause, half_of(seen[cause]), [PAIRS, name, "fast"], [PAIRS, name, "slow"])
        seen[cause] += 1


def pairs(half: str | None = None) -> list[Pair]:
    """Those of one half, or all. It compiles the real programs that they need."""
    if half not in (None, *HALVES):
        raise ValueError(f"no half '{half}'; there are '{FIT}' and '{HELD_OUT}'")
    chosen = [pair for pair in written_pairs() if half in (None, pair.half)]
    for position, (name, (sources, arguments)) in enumerate(REAL_PROGRAMS.items()):
        if half in (None, half_of(position)):
            fast, slow = ([build(sources, level), *arguments] for level in ("-O2", "-O0"))
            chosen.append(Pair(f"{name}-O0", "unoptimised", half_of(position), fast, slow))
    return chosen
