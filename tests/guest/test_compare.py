"""compare and check on hardware counters, where functions are found by sampling."""
import json

import pytest

from guest import boot
from support import DATA, ROOT, need_program, run

SMALL, LARGE = "adjustable 60000000 30000000", "adjustable 60000000 90000000"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    work = tmp_path_factory.mktemp("guest") / "adjustable"
    run(need_program("aarch64-linux-gnu-gcc"), "-static", ROOT / "tests/programs/adjustable.c", "-o", work)
    return boot({
        "compare": f"tally compare -r3 -e instructions:u --by sym --json '{SMALL}' '{LARGE}'",
        "save": f"tally check --save base.json -- {SMALL} > /dev/null && cat base.json",
        "same": f"tally check --against base.json -- {SMALL}",
        "slightly_more": "tally check --against base.json -- adjustable 60000000 30180000",
        "more": f"tally check --json --against base.json -- {LARGE}",
        "emulated": "sed s/x86_64/aarch64/ version-1.json > soft.json; tally check --against soft.json true",
        "other_cpu": """sed 's/"cpu": "/&Other /' base.json > cpu; tally check --against cpu true""",
    }, files=[work, DATA / "baselines" / "version-1.json"])


def assert_sampled_gain(report):
    top = report["functions"][0]
    assert report["functions_estimated"] and top["name"] == "varying_work"
    assert top["difference"] == pytest.approx(120e6, rel=0.2)


def test_compare(results):
    first, second = json.loads(results["compare"].expect().stdout)["commands"]
    before, after = first["measures"][2], second["measures"][2]
    assert (after["source"], after["change"]["verdict"]) == ("hardware", "higher")
    assert after["mean"] - before["mean"] == pytest.approx(120e6, rel=0.001)
    assert_sampled_gain(second)


def test_check(results):
    assert json.loads(results["save"].expect().stdout)["events"]["instructions:u"]["source"] == "hardware"
    results["same"].expect(0)
    results["slightly_more"].expect(1)
    assert_sampled_gain(json.loads(results["more"].expect(1).stdout))


def test_counts_from_another_source_or_cpu_are_refused(results):
    refusal = results["emulated"].expect(2).stderr
    assert "from the software PMU, and this one would be from a hardware" in refusal
    assert "CPU 'Other " in results["other_cpu"].expect(2).stderr
