"""Recording known work, and reading the result back with perf."""
import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from contextlib import contextmanager

from probes import need
from support import PROGRAMS, TALLY, need_program, run, tally

HOT_SPOTS = PROGRAMS / "hot_spots"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def need_kernel_sampling(*target):
    """perf reads what is recorded."""
    need_program("perf")
    need("cpus" if target else "software")


def record(folder, *arguments, **options):
    """Runs tally record in `folder`. Returns the file, the samples that tally claims, and the result."""
    result = tally("record", *arguments, cwd=folder, **options)
    claimed = re.search(r"wrote (\d+) samples", result.stderr)
    return folder / "perf.data", claimed and int(claimed[1]), result


def perf_script(path, fields, *flags):
    return run(need_program("perf"), "script", "-f", "-i", path, "-F", fields, *flags).stdout


def perf_rows(path, fields):
    """The fields of each sample, without its call chain."""
    return [line.split() for line in perf_script(path, fields, "-G").splitlines()]


def perf_symbols(path):
    return Counter(row[1] for row in perf_rows(path, "ip,sym"))


def perf_chains(path):
    return [[frame.split()[1] for frame in sample.splitlines() if frame.strip()]
            for sample in perf_script(path, "ip,sym").split("\n\n") if sample.strip()]


def info(path):
    result = tally("info", "--json", "-i", path)
    return json.loads(result.stdout) | {"stderr": result.stderr}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.02)


@contextmanager
def running(*command, **options):
    """A process in a group of its own, which is killed on the way out."""
    with subprocess.Popen([str(word) for word in command], start_new_session=True, text=True,
                          **options) as process:
        try:
            yield process
        finally:
            try:
                os.killpg(process.pid, 9)
            except ProcessLookupError:
                pass


def public_copy(folder):
    """A copy of tally that anyone may run."""
    folder.chmod(0o777)
    for program in TALLY.parent.glob("tally*"):
        shutil.copy(program, folder)
    return folder / "tally"
