"""cpc and record on whole CPUs, which sample every process and so belong in a guest."""
import json
from collections import Counter

import pytest

from guest import boot
from support import ROOT, need_program, run

TARGETS = ["-a", "-C 1"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    program = tmp_path_factory.mktemp("sampling") / "hot_spots"
    run(need_program("aarch64-linux-gnu-gcc"), "-static", "-O0", "-o", program,
        ROOT / "tests/sample/hot_spots.c")
    commands = {target: f"tally record -e page-faults:u -c 1 -m 4M {target} "
                        "taskset -c 1 sh -c 'echo $$; exec hot_spots faults 100 >/dev/null' && "
                        "perf script -F pid,cpu,ip"
                for target in TARGETS}
    commands["cpc"] = ("tally cpc --json -o probes -a page_faults-user-1 --by comm,sym -- "
                       "hot_spots faults 400 >/dev/null && cat probes")
    return boot(commands, files=[program], with_perf=True, env={"GUEST_CPUS": "2", "GUEST_ICOUNT": ""})


def test_probes_on_all_cpus(results):
    probe, = json.loads(results["cpc"].expect().stdout)["probes"]
    assert {"comm": "hot_spots", "sym": "touch", "fired": 400, "estimate": 400} in probe["by"]


@pytest.mark.parametrize("target", TARGETS)
def test_recording_whole_cpus(results, target):
    (command,), *rows = map(str.split, results[target].expect().stdout.splitlines())
    # One instruction takes all 100 faults.
    assert max(Counter(ip for pid, _, ip in rows if pid == command).values()) == 100
    assert target == "-a" or {cpu for _, cpu, _ in rows} == {"[001]"}
