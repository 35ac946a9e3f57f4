"""tally selftest on a real PMU driver."""
import json

from guest import boot
from support import BUILD


def test_the_guests_counters_are_right():
    result = boot({"": "tally selftest --json"}, files=[BUILD / "tally-workload"])[""].expect()
    passed = {(each["check"], each["what"].split(",")[0])
              for each in json.loads(result.stdout)["checks"] if each["verdict"] == "pass"}
    assert passed >= {("counting", "instructions"), ("sampling", "instructions"),
                      ("multiplexing", "worst of 12 estimates")}, result.stdout
