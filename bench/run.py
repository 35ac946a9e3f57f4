"""run.py [NAME...]: run main() of each bench/NAME_bench.py, or of them all."""
import importlib
import sys
from pathlib import Path

from harness import Skip


def main() -> None:
    known = sorted(path.stem.removesuffix("_bench") for path in Path(__file__).parent.glob("*_bench.py"))
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"no benchmark '{name}'; there are: {', '.join(known)}")
        module = importlib.import_module(f"{name}_bench")
        print(f"{name}: {module.__doc__}", flush=True)
        try:
            module.main()
        except Skip as reason:
            print(f"  skipped: {reason}")


if __name__ == "__main__":
    main()
