"""With TALLY_STRICT_SKIPS=1, a skip whose reason is not in skips.txt is a failure."""
import os
import re
import signal
from pathlib import Path

import pytest

# No test may fill the build-id cache of whoever runs it.
os.environ["PERF_BUILDID_DIR"] = "/dev/null"

# nohup and a shell's & leave these ignored, and so would they be in each program that a test sends one to.
# A handler, unlike SIG_IGN, ends at exec.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

LIST = Path(__file__).with_name("skips.txt")
ALLOWED = [line for line in LIST.read_text().splitlines() if line and not line.startswith("#")]


def refuse_unlisted_skip(report):
    if not report.skipped or not os.environ.get("TALLY_STRICT_SKIPS"):
        return
    said = report.longrepr[2] if isinstance(report.longrepr, tuple) else "an expected failure"
    reason = said.removeprefix("Skipped: ").strip()
    if not any(re.fullmatch(pattern, reason) for pattern in ALLOWED):
        report.outcome = "failed"
        report.longrepr = f"skipped for a reason that tests/{LIST.name} lacks: {reason}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_unlisted_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_unlisted_skip((yield).get_result())
