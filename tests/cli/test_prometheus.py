"""tally stat --prometheus, read by promtool and by a real node_exporter."""
import socket
import subprocess
import urllib.request

import pytest
from scripted import Kernel
from support import need_program, run, tally

ODD_NAME = "a\\b\"c,é"


def samples(text):
    rows = (line.rsplit(" ", 1) for line in text.splitlines() if line.startswith("tally_"))
    return {series: float(value) for series, value in rows}


@pytest.fixture(name="textfile")
def fixture_textfile(tmp_path):
    kernel = Kernel("zen3").count("cpu", 1, 100, 200, 300).count("cpu", 2, 50)
    kernel.run("stat", "-C0,1", "-A", "-I10", "--interval-count=3", "--metric", "ratio=r1/r2",
               "-e", f"r1,r2,r2,cpu/event=2,name='{ODD_NAME}'/", "--prometheus", tmp_path / "tally.prom",
               "-o", "/dev/null")
    return tmp_path / "tally.prom"


def test_totals_and_labels(textfile):
    found = samples(textfile.read_text())
    assert found['tally_events_total{event="r1",cpu="1"}'] == 600
    assert found['tally_events_total{event="r2",cpu="0",position="3"}'] == 150
    assert found['tally_events_total{event="a\\\\b\\"c,é",cpu="0"}'] == 150
    assert found['tally_event_running_seconds_total{event="r1",cpu="0"}'] == 3
    assert found['tally_metric{name="ratio",cpu="0"}'] == 4
    assert [path.name for path in textfile.parent.iterdir()] == ["tally.prom"]


def test_promtool_finds_nothing(textfile):
    result = run(need_program("promtool"), "check", "metrics", input=textfile.read_text())
    assert result.stdout + result.stderr == ""


def test_what_was_not_counted_has_a_status_and_no_value(tmp_path):
    Kernel("zen3").pmu("cpu", refusal=2).run("stat", "--source=kernel", "-e", "faults", "-M", "ipc",
                                             "--prometheus", tmp_path / "file", "true")
    found = samples((tmp_path / "file").read_text())
    assert [series for series in found if "cycles" in series or "IPC" in series] == [
        'tally_event_status{event="cycles",status="not supported"}']


def test_numbers_ignore_the_locale(tmp_path):
    tally("stat", "-e", "task-clock", "--prometheus", tmp_path / "file", "true",
          env={"LC_ALL": "de_DE.UTF-8"})
    assert samples((tmp_path / "file").read_text())["tally_elapsed_seconds_total"] > 0


def scrape(port, exporter):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while "Listening on" not in (line := exporter.stderr.readline()):
        assert line, "node_exporter ended"
    with opener.open(f"http://127.0.0.1:{port}/metrics", timeout=60) as response:
        return response.read().decode()


def test_node_exporter_serves_it(textfile):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [need_program("prometheus-node-exporter"), f"--web.listen-address=127.0.0.1:{port}",
               "--collector.disable-defaults", "--collector.textfile",
               f"--collector.textfile.directory={textfile.parent}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            page = scrape(port, exporter)
        finally:
            exporter.kill()
    assert "node_textfile_scrape_error 0" in page
    assert sorted(samples(page).values()) == sorted(samples(textfile.read_text()).values())
