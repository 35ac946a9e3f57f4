"""--repeatable: what the program is told, and that it does the same work every time."""
import fcntl
import os
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import unsteady
from soft_support import ENVIRONMENT, EVENT_SETS, native, needs_translator, translated
from support import PROGRAMS, TALLY, need_program
from test_soft_programs import INTERPRETED, SCRIPTS
from test_soft_scenarios import SKIPPED, scenarios

pytestmark = needs_translator

TOLD = PROGRAMS / "told"
PLAIN = EVENT_SETS["plain"]
SECOND = 10 ** 9


def repeatably(*command, events=PLAIN, **options):
    return translated(*command, events=events, flags=["--repeatable"], **options)


def lapse_of(outcome):
    return "".join(re.findall("may vary despite --repeatable: (.*)", outcome.stderr))


def with_own_ports(*command, **options):
    """A test beside this one may have them for the moment."""
    for _ in range(30):
        found = repeatably(*command, **options)
        if "port was taken" not in lapse_of(found):
            break
        time.sleep(1)
    return found


def on_last_cpu():
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


def steadily(*command):
    """Runs it three times at once, one of them confined to a CPU, and insists that they agree."""
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(repeatably, *command, **options)
                for options in ({}, {"events": EVENT_SETS["all"]}, {"preexec_fn": on_last_cpu})]
    first, *others = (run.result() for run in runs)
    for other in others:
        assert (other.status, other.stdout, other.only(PLAIN)) == (first.status, first.stdout, first.counts)
        assert not lapse_of(other) and not other.partial
    return first


def words(outcome):
    assert outcome.status == 0, outcome.stderr
    return {name: int(value) for name, value in map(str.split, outcome.stdout.decode().splitlines())}


def test_randomness_is_seeded_and_never_repeats_within_a_run():
    real, seeded = words(native(TOLD, "chance")), words(steadily(TOLD, "chance"))
    assert seeded.keys() >= real.keys() - {"rdseed"} >= {"getrandom", "urandom", "random"}
    assert len(set(seeded.values())) == len(seeded)
    twice = steadily("sh", "-c", f"{TOLD} chance; {TOLD} chance").stdout
    assert len(set(twice.splitlines())) == 2 * len(seeded)


def test_seeded_bytes_are_even():
    stream = steadily("head", "-c", 1 << 20, "/dev/urandom").stdout
    assert all(3800 < stream.count(byte) < 4400 for byte in range(256))


def test_each_instruction_takes_a_nanosecond():
    told = words(steadily(TOLD, "time"))
    assert [told[name] for name in ("clock0", "clock1", "clock2", "rdtsc", "later")] == [2 * 500000] * 5
    assert time.gmtime(told["date"])[:6] == (2025, 1, 1, 0, 0, 0)
    assert 1000 * SECOND < told["slept"] < 1000 * SECOND + 10000 and told["busy"] < 10000
    assert 20_000_000 <= told["alarm"] < 20_200_000


def test_threads_take_turns_of_a_million_instructions():
    assert 8 <= words(steadily(TOLD, "turns"))["switches"] <= 10  # each runs a little over 4 million


@pytest.mark.parametrize("command", [
    ["stat", "-e", "cycles"], ["stat", "-e", "branches"], ["stat", "--region", "race"],
    ["record", "-e", "instructions", "-c", "1000", "-b"], ["branches", "--on-crash"],
    ["record", "--exact"], ["record", "--exact", "-e", "cache-misses"],
], ids=" ".join)
def test_turns_do_not_depend_on_what_is_measured(command, tmp_path):
    found = native(TALLY, *command, "--repeatable", "--", TOLD, "turns", cwd=tmp_path)
    assert found.stdout.startswith(repeatably(TOLD, "turns").stdout), found.stderr


def test_turns_do_not_depend_on_the_code_cache():
    assert (repeatably(TOLD, "turns", env={"TALLY_SOFT_CACHE_KB": "00016"}).stdout ==
            repeatably(TOLD, "turns", env={"TALLY_SOFT_CACHE_KB": "99999"}).stdout)


def test_the_machine_is_always_the_same():
    assert words(steadily(TOLD, "machine")) == {
        "pid": 5000003, "parent": 5000000, "online": 1, "configured": 1, "allowed": 1, "cpu": 0, "rdtscp": 0,
        "memory": 16 << 30, "faults": 0}


@pytest.mark.parametrize("path", ["self/stat", "self/statm", "self/status", "self/maps", "thread-self/stat",
                                  "$$/status", "$$/task/$$/stat", "stat", "loadavg", "uptime", "meminfo",
                                  "cpuinfo", "sys/kernel/random/uuid"])
def test_proc_files_hold_still_and_keep_their_form(path):
    def form(outcome):
        return len(outcome.stdout.split()) if path.endswith(("/stat", "statm", "avg", "time", "id")) else 1

    command = "sh", "-c", f"cat /proc/{path} | grep -v ^Sig"
    found = steadily(*command)
    assert found.stdout and form(found) == form(native(*command))


@pytest.mark.parametrize("call", ["stat(path)", "lstat(path)", "fstat(os.open(path, os.O_RDONLY))"])
def test_a_file_was_last_read_when_it_was_written(call, tmp_path):
    path = tmp_path / "file"
    path.touch()
    os.utime(path, ns=(5 * SECOND + 6, 7 * SECOND + 8))
    script = f"import os; path = '{path}'; found = os.{call}; print(found.st_atime_ns, found.st_mtime_ns)"
    assert repeatably(need_program("python3"), "-c", script).stdout == b"7000000008 7000000008\n"
    assert repeatably("stat", "-c", "%.9X", path).stdout == b"7.000000008\n", "by statx()"
    assert path.stat().st_atime_ns == 5 * SECOND + 6


def test_the_first_run_to_read_a_module_is_like_the_next(tmp_path):
    (tmp_path / "unread.py").touch()
    os.utime(tmp_path / "unread.py", (1, 1))
    os.utime(tmp_path, (1, 1))
    first, second = (repeatably(need_program("python3"), "-Bc", "import unread", cwd=tmp_path)
                     for _ in range(2))
    assert (first.status, first.counts) == (0, second.counts)


def test_sleeping_takes_no_real_time():
    assert steadily("sh", "-c", "sleep 1d & sleep 2d; wait; date +%F").stdout == b"2025-01-03\n"


def test_the_real_clock_cannot_be_set():
    script = "import time; time.clock_settime_ns(time.CLOCK_MONOTONIC, 0)"  # natively an EINVAL
    assert "PermissionError" in repeatably(need_program("python3"), "-c", script).stderr


# One insists on a vDSO, and the other spends long in translating.
UNLIKE = {"limits_and_auxiliary_vector", "fork_and_exit_while_threads_are_busy"}
LAPSING = {"named_pipes_meet": "slept in a system call",
           "sleep_outlasts_ignored_and_stopping_signals": "signal"}


@pytest.mark.parametrize("name", sorted({*scenarios("", "COUNTED_", "WAITING_")} - UNLIKE))
def test_scenario(name, tmp_path_factory):
    def play(runner, **options):
        return runner(PROGRAMS / "scenarios_pie", "run", name, timeout=60,
                      cwd=tmp_path_factory.mktemp("s"), **options)

    expected, first = play(native), play(with_own_ports)
    if expected.status == SKIPPED:
        pytest.skip(expected.stderr)
    if first.status == SKIPPED:
        assert re.search("(io_uring|AIO|userfaultfd) is refused", first.stderr)
        return
    assert (expected.status, first.status, first.stdout) == (0, 0, expected.stdout), first.stderr
    if name in LAPSING:
        assert LAPSING[name] in lapse_of(first)
    elif name in scenarios("WAITING_"):
        assert play(with_own_ports, events=EVENT_SETS["all"]).only(PLAIN) == first.counts
        assert not lapse_of(first)


@pytest.mark.parametrize("name", scenarios("EXOTIC_"))
def test_untranslatable_code_still_runs(name, tmp_path):
    expected, found = (runner(PROGRAMS / "scenarios_pie", "run", name, timeout=60, cwd=tmp_path)
                       for runner in (native, repeatably))
    assert (found.status, found.stdout) == (expected.status, expected.stdout), found.stderr


@pytest.mark.parametrize("programs, script", SCRIPTS.values(), ids=SCRIPTS)
def test_shell_script_does_as_natively(programs, script, tmp_path_factory):
    for program in programs.split():
        need_program(program)
    expected, found = (runner("sh", "-c", script, cwd=tmp_path_factory.mktemp("script"))
                       for runner in (native, repeatably))
    assert (found.status, found.stdout, lapse_of(found)) == (expected.status, expected.stdout, "")


@pytest.mark.parametrize("program, flag, script", INTERPRETED.values(), ids=INTERPRETED)
def test_interpreter_does_as_natively(program, flag, script):
    command = need_program(program), flag, script
    first, second = repeatably(*command), repeatably(*command)  # at once, their temporary files would clash
    assert (first.stdout, first.counts, lapse_of(first)) == (native(*command).stdout, second.counts, "")


def test_a_temporary_name_that_is_taken_is_named():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        first, second = (repeatably("mktemp", "-p", folder) for _ in range(2))
        assert first.stdout != second.stdout and not lapse_of(first) and "TMPDIR" in lapse_of(second)
        assert not lapse_of(repeatably("mkdir", "-m700", *2 * [f"{folder}/own"]))


def test_processes_side_by_side():
    script = "for i in 1 2 3; do seq 30000 | sed s/^/$i/ & done | cksum; yes | head -n 1; echo $$ $!"
    assert steadily("sh", "-c", script).status == 0


@pytest.mark.parametrize("name", unsteady.NAMES)
def test_real_program(name, tmp_path):
    command = unsteady.prepare(name, tmp_path, need_program)
    found = steadily(*command)
    assert found.status == 0, found.stderr
    assert native(*command).stdout not in (found.stdout, b"")


def test_input_from_outside_arrives_and_is_named():
    found = repeatably("sh", "-c", "cat | cat", stdin=b"text")
    assert found.stdout == b"text" and "pipe, terminal or device from outside" in lapse_of(found)
    assert not lapse_of(repeatably("sh", "-c", f"cat < {__file__}"))


def test_a_timeout_does_not_run_out_early_on_a_slow_peer_outside(tmp_path):
    def answer():
        with server.accept()[0] as peer:
            time.sleep(0.3)
            peer.sendall(b"late")

    script = "import socket; s = socket.socket(1); s.settimeout(100); s.connect('socket'); print(s.recv(9))"
    with socket.socket(socket.AF_UNIX) as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        server.bind("socket")
        server.listen()
        threading.Thread(target=answer, daemon=True).start()
        found = repeatably(need_program("python3"), "-c", script)
    assert found.stdout == b"b'late'\n" and "socket that leads outside" in lapse_of(found)


@pytest.mark.parametrize("victim", ["exec perl -e sleep", "while :; do :; done"], ids=["asleep", "busy"])
def test_a_process_that_is_killed_from_outside_holds_nobody_up(victim, tmp_path):
    """Its real id is the name of the folder that /proc/self leads to."""
    def kill():
        while not (tmp_path / "id").exists():
            time.sleep(0.01)
        os.kill(int((tmp_path / "id").read_text().split("/")[-1]), 9)

    inner = f"cd -P /proc/self; pwd > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/id"
    script = f"sh -c '{inner}; {victim}'; echo $?"
    threading.Thread(target=kill, daemon=True).start()
    found = repeatably("sh", "-c", script, timeout=60)
    assert found.stdout == b"137\n" and "signal from outside" in lapse_of(found)


CONNECTED = """
import os, socket
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
peer, address = server.accept()
assert address == client.getsockname() == peer.getpeername()
client.setblocking(False)
"""


def test_loopback_has_steady_ports_and_delivers_at_once():
    script = CONNECTED + """
print(server.getsockname()[1], address[1])
for size in (1, 1, 70000, 1, 1000000):
    assert client.send(bytes(size)) == size == len(peer.recv(2 * size))
"""
    first, second = (with_own_ports(need_program("python3"), "-c", script) for _ in range(2))
    assert (first.status, first.stdout, lapse_of(first)) == (0, b"61100 32768\n", ""), first.stderr
    assert (second.stdout, second.counts) == (first.stdout, first.counts)


def test_a_full_connection_is_named():
    script = CONNECTED + "while client.send(bytes(1 << 20)): pass"
    found = with_own_ports(need_program("python3"), "-c", script)
    assert "BlockingIOError" in found.stderr and "had no room" in lapse_of(found)


def start(*command, **options):
    """Returns with the first line of its output."""
    process = subprocess.Popen([TALLY, "stat", "--repeatable", "-x,", "-e", "instructions:u", "--", *command],
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT,
                               start_new_session=True, **options)
    return process, process.stdout.readline()


def finish(process):
    try:
        return process.communicate(timeout=60)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise


def test_a_port_is_real_and_is_not_given_to_two_runs():
    script = ("import socket; s = socket.socket(); s.bind(('127.0.0.1', 0)); s.listen(); "
              "print(s.getsockname()[1], flush=True); s.accept()")
    python = need_program("python3")
    first, port = start(python, "-c", script)
    second, other_port = start(python, "-c", script)
    for each in (port, other_port):
        socket.create_connection(("127.0.0.1", int(each))).close()
    assert port != other_port and all("may vary" in finish(run)[1] for run in (first, second))


def test_a_wait_that_an_outsider_ends_is_named(tmp_path):
    """The lock has to stay taken until the command has nothing else to do, however slow the machine."""
    script = f"{need_program('flock')} lock true & sleep 0.01; echo; wait"
    for patience in (0.3, 3, 30):
        with open(tmp_path / "lock", "w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            process, _ = start("sh", "-c", script, cwd=tmp_path)
            time.sleep(patience)
        errors = finish(process)[1]
        if "may vary" in errors:
            break
    assert process.returncode == 0 and "outside the command ended a wait" in errors


def test_listing_the_processes_is_named():
    assert "listed the machine's processes" in lapse_of(repeatably("ls", "/proc"))


def test_ignored_and_blocked_signals_are_not_inherited():
    def spoil():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    found = repeatably("grep", "^Sig[BI]", "/proc/self/status", preexec_fn=spoil)
    assert [int(mask, 16) for mask in found.stdout.split()[1::2]] == [0, 1 << signal.SIGHUP - 1]


def test_an_interrupt_reaches_the_first_thread_while_another_runs():
    script = """
import threading
def spin():
    for _ in range(100000): pass
    print(flush=True)
    while True: pass
thread = threading.Thread(target=spin, daemon=True)
try: thread.start(); thread.join()
except KeyboardInterrupt: print("interrupted")
"""
    process, _ = start(need_program("python3"), "-c", script)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process)[0].strip() == "interrupted"


def test_a_signal_reaches_a_parent_whose_child_only_computes():
    script = "trap 'kill $!; echo ended' TERM; sh -c 'echo; while :; do :; done' & wait"
    process, _ = start("sh", "-c", script)
    process.terminate()
    assert finish(process)[0].strip() == "ended"


def test_a_typed_interrupt_reaches_a_sleeper():
    script = """
import os, pty, time
child, terminal = pty.fork()
if not child: os.execlp("sleep", "sleep", "10000000")
time.sleep(1)
os.write(terminal, b"\\3")
while not (ended := os.waitpid(child, os.WNOHANG))[0]: time.sleep(1)
print(ended[1])
"""
    assert repeatably(need_program("python3"), "-c", script).stdout == b"2\n"
