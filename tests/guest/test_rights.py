"""What CAP_PERFMON opens on Debian's own kernel."""
import pytest

from guest import boot

COUNT = "only_cap_perfmon tally stat -e instructions true"


@pytest.fixture(scope="module")
def results():
    return boot({"at 3": COUNT, "at 2": f"echo 2 > /proc/sys/kernel/perf_event_paranoid; {COUNT}"})


def test_level_3_takes_cap_sys_admin(results):
    message = results["at 3"].expect(125).stderr
    assert "perf_event_paranoid is 3" in message and "grant CAP_SYS_ADMIN" in message
    assert "user space only" not in results["at 2"].expect().stderr
