"""cpc and record on an emulated PMU, whose cycles advance with the instructions."""
import json
import re

import pytest

from guest import boot
from support import ROOT, need_program, run

TURNS = {"loop": 100_000_000, "loop8": 12_000_000}
TEN_EVENTS = "{" + ",".join(["instructions"] * 10) + "}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    program = tmp_path_factory.mktemp("sampling") / "hot_spots"
    run(need_program("aarch64-linux-gnu-gcc"), "-static", "-O0", "-o", program,
        ROOT / "tests/sample/hot_spots.c")
    commands = {}
    for loop, turns in TURNS.items():
        commands[f"perf {loop}"] = f"perf stat -x, -e cycles:u hot_spots {loop} {turns}"
        commands[f"cpc {loop}"] = f"tally cpc --json cycles-user-150000 --by sym -- hot_spots {loop} {turns}"
    return boot(commands | {
        "list": "tally cpc -l 'cycles*'",
        "record": "tally record -g -c 200000 hot_spots split 5000000",
        "script": "perf script -F event,ip,sym",
        "group": "tally record -e '{cycles,instructions}:uS' -c 200000 hot_spots loop 10000000 && "
                 "perf script -F event,period",
        "dwarf": "tally record --call-graph dwarf -e cycles:u -c 1000000 hot_spots split 2000000 && "
                 "tally script -F ip,sym",
        "too large": f"tally record -e '{TEN_EVENTS}' true",
        "weak": f"tally record -e '{TEN_EVENTS}:W' hot_spots loop 10000000 && perf evlist -g",
        "beside perf": "perf record -q -a --buildid-mmap -o other tally record -q perf --version && "
                       "perf script --show-mmap-events",
        "branches": "tally record -b true",
        "full": "mkdir small && mount -t tmpfs -o size=64k none small && "
                "tally record -e page-faults -c 1 -o small/data hot_spots faults 5000",
        "rest": "tally info --json -i small/data && perf script -i small/data -F ip | wc -l",
    }, files=[program], with_perf=True)


@pytest.mark.parametrize("loop", TURNS)
def test_the_estimate_of_cycles_is_within_one_percent(results, loop):
    counted_by_perf = int(results[f"perf {loop}"].expect().stderr.split(",")[0])
    probe, = json.loads(results[f"cpc {loop}"].expect().stdout)["probes"]
    assert probe["fired"] >= 1000 and "emulated" not in probe
    assert probe["estimate"] == pytest.approx(counted_by_perf, rel=0.01)
    assert probe["counted"] == pytest.approx(counted_by_perf, rel=0.01)
    assert probe["by"][0]["sym"] == loop


def test_cycles_are_listed(results):
    assert "cycles-kernel-" in results["list"].expect().stdout


def test_record_takes_cycles_without_falling_back(results):
    log, script = results["record"].expect().stderr, results["script"].expect().stdout
    assert "falling back" not in log and f"wrote {script.count('cycles:')} samples" in log
    assert script.count(" heavy\n") / script.count(" light\n") == pytest.approx(3, rel=0.1)


def test_leader_sampling_reads_the_member(results):
    periods = re.findall(r"(\d+) +instructions", results["group"].expect().stdout)
    assert sum(map(int, periods)) == pytest.approx(20_000_000, rel=0.02)


def test_only_a_weak_group_is_split_to_fit(results):
    assert "too large" in results["too large"].expect(125).stderr
    groups = results["weak"].expect().stdout.splitlines()
    assert len(groups) == 2 and sum(group.count("instructions") for group in groups) == 10


def test_another_profiler_does_not_spoil_the_mappings(results):
    mappings = re.findall(r"PERF_RECORD_MMAP2 .*", results["beside perf"].expect().stdout)
    assert mappings and not any("<" in mapping for mapping in mappings)


def test_stacks_unwind(results):
    assert re.search(r" heavy\n.* outer\n.* main\n", results["dwarf"].expect().stdout)


def test_a_missing_branch_record_is_named(results):
    assert "no such branch record" in results["branches"].expect(125).stderr


def test_a_full_file_system_leaves_a_readable_recording(results):
    assert "No space left" in results["full"].expect(125).stderr
    *facts, read_by_perf = results["rest"].expect().stdout.splitlines()
    assert json.loads("".join(facts))["samples"] == int(read_by_perf) > 1000
