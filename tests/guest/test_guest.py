"""The guest is what the other tests take it for."""
import pytest

from guest import boot


@pytest.fixture(scope="module")
def results():
    return boot({
        "streams": r"printf '\0\377\r\n'; echo complaint >&2; exit 3",
        "tally": "tally --version",
        "perf": "perf stat -x, -e instructions:u true",
    }, with_perf=True)


def test_streams_and_status_come_back_intact(results):
    result = results["streams"].expect(3)
    assert (result.output, result.stderr) == (b"\0\xff\r\n", "complaint\n")


def test_the_cross_built_command_runs(results):
    assert results["tally"].expect().stdout.startswith("tally version ")


def test_the_guest_has_a_pmu(results):
    assert int(results["perf"].expect().stderr.split(",")[0]) > 1000
