"""tally stat on the real kernel, on work of known size."""
import itertools
import json
import os
import signal

import pytest

from counting import CALLS, WORK, WRITES, parse, started, stat, values
from probes import need
from support import TALLY, need_program, run, tally


def test_writes_to_a_watched_variable():
    need("breakpoints")
    assert values(stat("-e", WRITES, WORK, "writes", 12345)) == [12345]


def test_system_calls():
    need("tracepoints")
    assert values(stat("-e", CALLS, WORK, "calls", 4321)) == [4321]


def test_touched_pages():
    few, many = (values(stat("-e", "page-faults", WORK, "pages", count))[0] for count in (0, 5000))
    assert many - few == pytest.approx(5000, abs=10)


def test_agrees_with_perf():
    need("tracepoints")
    arguments = ["stat", "-x,", "-e", f"{CALLS},syscalls:sys_enter_execve", WORK, "calls", 77]
    ours, perfs = (run(tool, *arguments).stderr.splitlines() for tool in (TALLY, need_program("perf")))
    assert [line.split(",")[:3] for line in ours] == [line.split(",")[:3] for line in perfs]


def test_follows_threads_and_children_unless_told_not_to():
    need("breakpoints")
    steps = [WORK, "writes", 1, "thread", 2, "writes", 20, "child", 2, "writes", 300]
    assert values(stat("-e", WRITES, *steps)) == [321]
    assert values(stat("-i", "-e", WRITES, *steps)) == [1]


def test_a_group_is_read_in_one_call():
    rows = stat("-e", "{page-faults,minor-faults,major-faults}", WORK, "pages", 100)
    faults, minor, major = values(rows)
    assert faults == minor + major
    assert len({row["event-runtime"] for row in rows}) == 1


def test_a_refused_member_leaves_its_group_counting():
    need("breakpoints")
    rows = stat("-e", f"{{mem:0x20000001/8:w:u,{WRITES}}}", WORK, "writes", 5)
    assert [row["counter-value"] for row in rows] == ["<not supported>", "5.000000"]


def test_filter():
    need("tracepoints")
    rows = stat("-e", "raw_syscalls:sys_exit", "--filter", "ret == 1", WORK, "say", "say", "say")
    assert values(rows) == [3]
    assert "filter" in tally("stat", "-e", CALLS, "--filter", "nosuch > 1", "true", status=2).stderr


def test_a_pattern_on_all_cpus_counts_each_tracepoint_apart():
    need("tracepoints", "cpus")
    rows = stat("-a", "-e", "syscalls:sys_e*_getp[gp]id", WORK, "calls", 50000)
    got = {row["event"]: float(row["counter-value"]) for row in rows}
    assert got[CALLS] >= 50000 and got["syscalls:sys_exit_getppid"] >= 50000
    assert got["syscalls:sys_enter_getpgid"] < 50000


def test_one_cpu():
    need("breakpoints", "cpus")
    cpu = max(os.sched_getaffinity(0))
    rows = stat("-a", "-A", "-e", "mem:0x20000000/8:w:u", need_program("taskset"), "-c", cpu,
                WORK, "writes", 700)
    assert {row["cpu"]: value for row, value in zip(rows, values(rows)) if value} == {str(cpu): 700}
    assert values(stat("-C", cpu, "-e", WRITES, "taskset", "-c", cpu, WORK, "writes", 9)) == [9]


def count_attached(*options):
    """Attaches to a process whose second thread writes 20 times and exits, and whose first writes 300."""
    need("breakpoints")
    steps = ["thread", 6, "name", "second", "say", "await", "writes", 20, "writes", 300]
    with started(WORK, *steps) as target:
        target.stdout.readline()
        words = [str(target.pid) if word == "PID" else word for word in options]
        with started(TALLY, "stat", "-j", "-e", WRITES, "--control", "fd:0,1", *words) as counter:
            print("ping", file=counter.stdin, flush=True)
            assert counter.stdout.readline() == "ack\n"
            target.stdin.close()
            rows = parse(counter.stderr.read())
            assert counter.wait() == 0
            return rows


def test_attaching_counts_until_the_target_ends():
    assert values(count_attached("-p", "PID")) == [320]
    assert values(count_attached("-t", "PID")) == [300]


def test_a_thread_that_exits_keeps_its_count():
    rows = count_attached("--per-thread", "-p", "PID")
    assert {row["thread"].split("-")[0]: float(row["counter-value"]) for row in rows} == {
        "work": 300, "second": 20}


def test_per_thread_on_a_launched_command():
    need("breakpoints")
    rows = stat("--per-thread", "-e", WRITES, WORK, "writes", 1, "thread", 4, "name", "a", "writes", 20,
                "child", 10, "name", "b", "writes", 300, "thread", 4, "name", "c", "writes", 4000,
                "exit", 3, status=3)
    assert [(row["thread"].split("-")[0], float(row["counter-value"])) for row in rows] == [
        ("work", 1), ("a", 20), ("b", 300), ("c", 4000)]


@pytest.mark.parametrize("mode", [[], ["-I", "10"], ["-r", "2"], ["--per-thread"], ["-n"], ["-D", "5"]])
def test_the_workloads_status_is_passed_on(mode, tmp_path):
    need("software")
    tally("stat", *mode, WORK, "exit", 3, status=3)
    tally("stat", *mode, "sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)
    assert "No such file" in tally("stat", *mode, "no-such-program", status=127).stderr
    tally("stat", *mode, tmp_path, status=126)


def test_the_workload_starts_as_it_would_alone():
    need("software")
    probe = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd"]
    limit = ["sh", "-c", 'ulimit -S -n 300; exec "$@"', "sh"]
    assert run(*limit, TALLY, "stat", "-o", "/dev/null", *probe).stdout == run(*limit, *probe).stdout


def test_repeats_give_the_mean_and_keep_a_failure(tmp_path):
    need("breakpoints")
    script = (f"echo >> {tmp_path}/runs; n=$(wc -l < {tmp_path}/runs);"
              f"exec {WORK} writes ${{n}}000 exit $((n == 2))")
    [row] = stat("-r", "3", "-e", WRITES, "sh", "-c", script, status=1)
    assert float(row["counter-value"]) == 2000
    assert row["variance"] == 28.87  # the deviation is 1000, so the mean's error is 1000 / sqrt(3)


def test_pre_and_post_surround_each_run_uncounted():
    need("breakpoints")
    result = tally("stat", "-j", "-r", "2", "-e", WRITES, "--pre", f"{WORK} writes 9; echo pre",
                   "--post", "echo post", "echo", "run")
    assert result.stdout.split() == ["pre", "run", "post"] * 2
    assert values(parse(result.stderr)) == [0]
    assert tally("stat", "--pre", "exit 4", "echo", "run", status=4).stdout == ""


def intervals_until_idle(is_idle, *flags):
    """The lines of a count of 15 writes, of which the last 5 wait until one such line has come."""
    need("breakpoints")
    with started(TALLY, "stat", *flags, "-I", "20", "-e", WRITES, WORK, "writes", 10, "await",
                 "writes", 5) as counter:
        lines = []
        for line in itertools.islice(counter.stderr, 3000):
            lines.append(line)
            if is_idle(line):
                counter.stdin.close()
        assert counter.stdin.closed and counter.wait() == 0
    return "".join(lines)


def test_intervals_add_up_to_the_summary():
    rows = parse(intervals_until_idle(lambda line: not json.loads(line)["event-runtime"], "-j", "--summary"))
    assert sum(values(rows[:-1])) == values(rows)[-1] == 15
    assert "interval" not in rows[-1]
    assert set(values(row for row in rows if row["event-runtime"] == 0)) == {0}


def test_an_interval_in_which_the_command_did_not_run_says_so():
    assert "did not run" in intervals_until_idle(lambda line: "did not run" in line)


def test_intervals_keep_to_their_grid():
    with started("sleep", 60) as target:
        rows = stat("-I", "10", "--interval-count", "60", "-e", "task-clock", "-p", target.pid)
    lateness = sorted(round(row["interval"] * 1e6) % 10000 for row in rows[30:])
    assert len(rows) == 60 and lateness[0] < 1500  # drift would have put every one of them later


def test_control_turns_counting_on_and_off(tmp_path):
    need("breakpoints")
    control, ack = tmp_path / "control", tmp_path / "ack"
    os.mkfifo(control)
    os.mkfifo(ack)
    script = (f"say() {{ echo $1 > {control}; read answer < {ack}; }}; {WORK} writes 1; say enable;"
              f"{WORK} writes 20; say disable; {WORK} writes 300; say enable; {WORK} writes 4000")
    rows = stat("-D", "-1", "--control", f"fifo:{control},{ack}", "-e", WRITES, "sh", "-c", script)
    assert values(rows) == [4020]


def test_delay_leaves_out_the_start():
    need("breakpoints")
    assert values(stat("-D", "700", "-e", WRITES, WORK, "writes", 1, "sleep", 1500, "writes", 20)) == [20]


def test_timeout_ends_the_command():
    rows = stat("--timeout", "50", "-e", "duration_time", "sleep", "60", status=128 + signal.SIGTERM)
    assert 50e6 <= values(rows)[0] < 30e9


def test_an_interrupt_prints_what_was_counted():
    need("breakpoints")
    with started(TALLY, "stat", "-j", "-e", WRITES, WORK, "writes", 7, "say", "await") as counter:
        counter.stdout.readline()
        counter.send_signal(signal.SIGINT)
        assert values(parse(counter.stderr.read())) == [7]
        assert counter.wait() == 128 + signal.SIGINT


def test_tool_events():
    duration, user, system = values(stat("-e", "duration_time,user_time,system_time",
                                         WORK, "spin", 100, "sleep", 100))
    assert duration >= 195e6 and 95e6 <= user + system <= duration - 95e6


def test_all_user_and_all_kernel():
    need("kernel")
    user, kernel = (values(stat(flag, "-e", "page-faults", WORK, "pages", 1000))[0]
                    for flag in ("--all-user", "--all-kernel"))
    assert kernel < 100 and user > 1000


def test_cgroups():
    need("cpus")
    need("cgroups")
    rows = stat("-a", "-e", "page-faults,cs", "--for-each-cgroup", "/,/", "true")
    assert [(row["event"], row["cgroup"]) for row in rows] == [("page-faults", "/"), ("cs", "/")] * 2
    assert [row["cgroup"] for row in stat("-a", "-e", "cs,faults,cs", "-G", "/,,/", "true")] == ["/", "", "/"]
    assert "nosuch" in tally("stat", "-a", "-e", "cs", "-G", "nosuch", "true", status=2).stderr


@pytest.mark.parametrize("arguments, words", [
    (["-e", "cycles,task-clok"], "         ^^^^^^^^^ did you mean 'task-clock'?"),
    (["-M", "nosuch"], "nosuch"),
    (["--bpf-counters"], "--bpf-counters is not supported"),
    (["--per-cor3"], "did you mean '--per-core'?"),
    (["-I", "fast"], "whole number"),
    (["-I", "0"], "1 ms"),
    (["-j", "-x,"], "cannot be combined"),
    (["--per-core"], "-a or -C"),
    (["-C", "99999"], "not a list of CPUs"),
    (["-C", "4000"], "not online"),
    (["-p", "2147483647"], "no process"),
    (["--log-fd", "77"], "not open"),
    (["-o", "/no/such/folder"], "cannot create"),
    (["--prometheus", "/no/such/file"], "cannot create"),
    (["-a", "-e", "{cs,faults}", "-G", "/,other"], "another cgroup"),
    (["--soft", "-a"], "only a command that tally starts"),
])
def test_wrong_usage_runs_nothing(arguments, words):
    result = tally("stat", *arguments, "--", "echo", "ran", status=2)
    assert words in result.stderr and not result.stdout


def test_a_count_that_was_never_on_is_not_zero():
    [row] = stat("-D", "60000", "-e", "faults", "true")
    assert (row["counter-value"], row["note"]) == ("<not counted>", "counting was turned off")


def test_repeated_runs_match_threads_by_name(tmp_path):
    need("breakpoints")
    a, b = "thread 4 name a writes 3000", "thread 4 name b writes 1000"
    script = f"[ -e ran ] && exec {WORK} {a} {b}; : > ran; exec {WORK} {b} {a}"
    rows = stat("-r", "2", "--per-thread", "-e", WRITES, "sh", "-c", script, cwd=tmp_path)
    assert {row["thread"].split("-")[0]: float(row["counter-value"]) for row in rows} == {
        "work": 0, "a": 3000, "b": 1000}


def test_cpu_time_without_a_running_child_is_partial():
    [row] = stat("--timeout", "1000", "-e", "user_time", WORK, "child", 2, "sleep", 2000, status=None)
    assert "waited for" in row["note"]


def test_a_failed_write_lets_the_command_clean_up(tmp_path):
    need("software")
    script = "trap 'echo > cleaned; exit' TERM; echo; while sleep 0.05; do :; done"
    with started(TALLY, "stat", "-I", "10", "sh", "-c", script, cwd=tmp_path) as counter:
        counter.stdout.readline()
        counter.stderr.close()
        assert counter.wait() == 125
    assert (tmp_path / "cleaned").exists()
