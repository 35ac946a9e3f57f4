"""tally cpc, against work whose size is known without it."""
import json
import os
import re
import signal
import subprocess

import pytest

from probes import need_tracepoint
from sampling import HOT_SPOTS, need_kernel_sampling, running, wait_until
from soft_support import needs_translator
from support import TALLY, machine, tally


def cpc(tmp_path, *arguments, **options):
    tally("cpc", "--json", "-o", tmp_path / "out", *arguments, **options)
    return json.loads((tmp_path / "out").read_text())["probes"]


def fired_by(probe, key):
    return {row[key]: row["fired"] for row in probe["by"]}


# Periods that divide the loop's length, or do not, must make no difference.
@needs_translator
@pytest.mark.parametrize("period", [17 * 4096, 100_000, 99_991])
@pytest.mark.parametrize("event, loop, each_turn", [
    ("instructions", "loop", 2), ("instructions", "loop8", 17), ("branches", "loop", 1),
    ("branches", "loop8", 8)])
def test_the_software_pmu_s_estimate_is_within_one_percent(tmp_path, event, loop, each_turn, period):
    turns = 1010 * period // each_turn
    probe, = cpc(tmp_path, "--soft", f"{event}-user-{period}", "--", HOT_SPOTS, loop, turns)
    assert probe["fired"] >= 1000 and probe["emulated"]
    assert probe["estimate"] == probe["fired"] * period == pytest.approx(turns * each_turn, rel=0.01)
    assert 0 < probe["counted"] - turns * each_turn < 500_000


@pytest.mark.parametrize("loop, function", [("faults", "touch"), ("faults8", "touch8")])
def test_the_kernel_s_estimate_is_within_one_percent(tmp_path, loop, function):
    need_kernel_sampling()
    probe, = cpc(tmp_path, "page_faults-user-20", "--by", "sym", "--", HOT_SPOTS, loop, 24000)
    assert probe["estimate"] == pytest.approx(24000, rel=0.01) and probe["lost"] == 0
    assert 24000 < probe["counted"] < 24200
    assert fired_by(probe, "sym")[function] == pytest.approx(1200, rel=0.01)


def test_probes_on_one_event_keep_apart(tmp_path):
    need_kernel_sampling()
    names = ["page_faults-user-1", "cpc:::page-faults-USER-1", "faults-all-0-5"]
    probes = cpc(tmp_path, ",".join(names[:2]), names[2], "--by", "sym", "--", HOT_SPOTS, "faults", 1000)
    assert [probe["name"] for probe in probes] == names
    assert [fired_by(probe, "sym")["touch"] for probe in probes] == [1000, 1000, pytest.approx(200, abs=4)]
    assert probes[0]["fired"] == probes[0]["counted"]


@needs_translator
def test_both_sources_at_once(tmp_path):
    need_kernel_sampling()
    calls, faults = cpc(tmp_path, "--soft", "taken_branches-user-100", "page_faults-user-10", "--by", "sym",
                        "--",
                        HOT_SPOTS, "faults", 10000)
    assert fired_by(calls, "sym")["touch"] == pytest.approx(100, abs=2)
    assert faults["estimate"] == pytest.approx(faults["counted"], rel=0.01) and faults["counted"] > 10000


def test_modes_split_the_count(tmp_path):
    need_kernel_sampling("-a")
    user, kernel, both = cpc(tmp_path, *(f"page_faults-{mode}-1" for mode in ["user", "kernel", "all"]), "--",
                             "dd", "if=/dev/zero", f"of={tmp_path}/zeroes", "bs=400k", "count=1")
    assert user["fired"] + kernel["fired"] == both["fired"] and min(user["fired"], kernel["fired"]) > 0


def test_every_key(tmp_path):
    need_kernel_sampling()
    cpu = max(os.sched_getaffinity(0))
    result = tally("cpc", "--json", "page_faults-user-1", "--by", "comm,pid,tid,cpu", "--by=dso,sym,stack",
                   "--",
                   "taskset", "-c", cpu, "sh", "-c", f"echo $$; exec {HOT_SPOTS} faults 500")
    pid = int(result.stdout.split()[0])
    row = json.loads(result.stdout.splitlines()[-1])["probes"][0]["by"][0]
    assert row.pop("stack")[:3] == ["touch", "fault", "main"]
    assert row == {"comm": "hot_spots", "pid": pid, "tid": pid, "cpu": cpu, "dso": "hot_spots",
                   "sym": "touch",
                   "fired": 500, "estimate": 500}


def test_text_keeps_names_harmless(tmp_path):
    need_kernel_sampling()
    program = tmp_path / "a\033[2Jb"
    program.symlink_to(HOT_SPOTS)
    text = tally("cpc", "page_faults-user-1", "--by", "comm,stack", "--", program, "faults", 500).stdout
    assert re.search(r"\n +500 +500 +\d+\.\d\d%  a\\x1b\[2Jb +touch\n +fault\n +main\n", text)
    assert re.search(r"\n +(\d+) +\1 +\1 +\+0\.00%  page_faults-user-1\n", text) and "\033" not in text


def test_intervals_add_up_to_the_total():
    need_kernel_sampling()
    script = f"for i in 1 2 3; do {HOT_SPOTS} faults 300 >&2; sleep 0.1; done"
    result = tally("cpc", "--json", "-I", 50, "page_faults-user-1", "--by", "sym", "--", "sh", "-c", script)
    *intervals, total = map(json.loads, result.stdout.splitlines())
    assert len(intervals) > 1 and all("interval" in view for view in intervals) and "interval" not in total
    for key in ["fired", "counted"]:
        assert sum(view["probes"][0][key] for view in intervals) == total["probes"][0][key]
    assert sum(fired_by(view["probes"][0], "sym").get("touch", 0) for view in intervals) == 900


def test_the_elapsed_time_covers_the_whole_command():
    need_kernel_sampling()
    total = json.loads(tally("cpc", "--json", "task_clock-user-1000000", "--", "true").stdout)
    assert total["elapsed"] * 1e9 >= total["probes"][0]["counted"] > 0


def test_a_running_process_until_an_interrupt():
    need_kernel_sampling()
    with running(HOT_SPOTS, "loop", 10**13) as process:
        wait_until(lambda: os.readlink(f"/proc/{process.pid}/exe") == str(HOT_SPOTS))
        with running(TALLY, "cpc", "--json", "-I", 50, "cpu_clock-user-1000000", "--by", "sym", "-p",
                     process.pid,
                     stdout=subprocess.PIPE) as probing:
            wait_until(lambda: '"loop"' in probing.stdout.readline())
            probing.send_signal(signal.SIGINT)
            total = json.loads(probing.stdout.readlines()[-1])
            assert probing.wait(60) == 0 and process.poll() is None
    assert "elapsed" in total and fired_by(total["probes"][0], "sym")["loop"] > 0


def test_a_tracepoint(tmp_path):
    need_tracepoint("syscalls:sys_enter_getppid")
    probe, = cpc(tmp_path, "syscalls:sys_enter_getppid-all-10", "--", "taskset", "-c",
                 min(os.sched_getaffinity(0)),
                 "/usr/bin/python3", "-Sc", "import os\nfor _ in range(1000): os.getppid()")
    assert (probe["fired"], probe["counted"]) == (100, 1000)


def test_lost_firings_are_reported(tmp_path):
    need_kernel_sampling()
    script = "kill -STOP $PPID;" + f"{HOT_SPOTS} faults 20000;" * 20 + "kill -CONT $PPID; /bin/true"
    result = tally("cpc", "--json", "page_faults-user-1", "--", "taskset", "-c", min(os.sched_getaffinity(0)),
                   "sh", "-c", script)
    probe, = json.loads(result.stdout.splitlines()[-1])["probes"]
    assert probe["lost"] > 0 and f"lost {probe['lost']} " in result.stderr
    assert probe["fired"] + probe["lost"] == pytest.approx(probe["counted"], abs=500)


def test_what_is_listed_can_fire():
    need_kernel_sampling()
    names = [line.split()[0] for line in tally("cpc", "-l").stdout.splitlines()]
    assert "page_faults-user-1" in names and "context_switches-user-1" not in names
    for name in [name for name in names if ":" not in name][:40:3] + names[-1:]:
        tally("cpc", name, "--", "true")
    listed = json.loads(tally("cpc", "-l", "--json", "minor_*-user-*").stdout)["probes"]
    assert listed == [{"name": "minor_faults-user-1", "event": "minor_faults", "mode": "user",
                       "source": "kernel"}]


@pytest.mark.parametrize("script, status", [("exit 3", 3), ("kill -TERM $$", 143)])
def test_the_command_s_status_is_passed_on(tmp_path, script, status):
    need_kernel_sampling()
    assert cpc(tmp_path, "page_faults-user-1", "--", "sh", "-c", script, status=status)[0]["fired"] > 0


@pytest.mark.parametrize("probe, words, part", [
    ("branches-user-0", "period cannot be 0", "0"),
    ("branches-user-1e6", "no period", "1e6"),
    ("branches-user--5", "no period", "-5"),
    ("branches-user-9223372036854775808", "no period", "9223372036854775808"),
    ("branches-user", "no period", ""),
    ("branches-user-", "no period", ""),
    ("branches", "no mode", "branches"),
    ("branches-100", "no mode", ""),
    ("branches-usr-100", "no mode", "usr"),
    ("cpc:::branches-usr-0x4f-100", "no mode", "usr"),
    ("branches-user-zz-100", "no mask", "zz"),
    ("page_faults-user-4f-100", "no unit mask", "4f"),
    ("user-100", "no event", ""),
    ("cpc:::-user-100", "no event", ""),
    ("page_falts-user-100", "did you mean 'page_faults'", "page_falts"),
    ("cs:k-user-100", "mode or period of its own", "cs:k"),
    ("{cs}-user-100", "group", "{cs}"),
])
def test_the_wrong_part_is_named(probe, words, part):
    result = tally("cpc", probe, "--", "echo", "ran", status=2)
    _, shown, marks = result.stderr.splitlines()
    span = re.search(r"\^+", marks)
    assert words in result.stderr and not result.stdout
    assert not part or shown[span.start():span.end()] == part


@pytest.mark.parametrize("flags, words", [
    ("", "needs a probe"), ("cs-all-1 --by sym,file", "no key 'file'"), ("cs-all-1 -I 0", "-I cannot"),
    ("cs-all-1 ./prog", "after --"), ("duration_time-all-1", "cannot be sampled"),
    (f"--machine {machine('sapphirerapids')} cpu/event=0xc4/-user-100-5", "too large"),
])
def test_wrong_usage(flags, words):
    assert words in tally("cpc", *flags.split(), "--", "true", status=2).stderr
