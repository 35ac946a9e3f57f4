"""Real programs give the same output and status on the software PMU as they do natively."""
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from soft_support import EVENT_SETS, SOURCES, assert_unchanged, native, needs_translator, translated
from support import need_program, run

pytestmark = needs_translator

PYTHON_POOL = """
import ctypes, multiprocessing, os, sys, threading
assert not ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
if os.fork():  # the program, and the resource tracker that outlives it
    sys.exit(os.wait()[1] or os.wait()[1])
for method in "fork", "spawn":
    with multiprocessing.get_context(method).Pool(2) as pool:
        print(sum(pool.map(abs, range(-1000, 1000))))
thread = threading.Thread(target=print, args=["thread"])
thread.start()
thread.join()
"""

# perl holds a signal back if it comes just before a read, so that alarm repeats.
PERL_ALARMS = r"""
use Time::HiRes 'ualarm';
$SIG{ALRM} = sub { die "alarm\n" if $armed };
eval { local $armed = 1; ualarm 20000; 1 while 1 }; print "loop: $@";
pipe R, W; eval { local $armed = 1; ualarm 20000, 20000; <R> }; ualarm 0; print "read: $@";
print `echo child`;
"""

NODE_JIT = """
const { Worker } = require('worker_threads');
const add = (a, b) => a + b;
let sum = 0;
for (let i = 0; i < 3e6; i++) sum = add(sum, i) % 1000003;
console.log(sum, add('deoptimised', 1), /(a|b)+c/.test('ab'.repeat(1000) + 'c'));
const trap = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 5, 3, 1, 0, 1, 7, 5, 1, 1, 102,
              0, 0, 10, 10, 1, 8, 0, 65, 127, 40, 2, 0, 26, 11];  // f() loads from beyond its memory
try { new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(trap))).exports.f(); }
catch (error) { console.log(error.message); }
console.log(require('child_process').execSync('echo child').toString());
new Worker('console.log("worker")', { eval: true });
"""

LUAJIT_TRACES = """
for round = 1, 5 do
  local sum = 0
  for i = 1, 1e6 do if i % (round + 2) == 0 then sum = sum + i elseif i % 7 == 0 then sum = sum - 1 end end
  print(sum, pcall(error, "unwound"))
  jit.flush()
end
"""

# Shell commands, each with the programs that it needs.
SCRIPTS = {
    "coreutils": ("sort", "seq 20000 | sort -r | tr 1 x | uniq | tee copy | sha256sum; wc copy; ls; exit 3"),
    "broken_pipe": ("yes", "yes | head -n 2; timeout 0.1 sleep 5; echo $?; sh -c 'kill $$'; echo $?"),
    "bash": ("bash", "bash -c 'trap \"echo got\" USR1; kill -USR1 $$; cat <(echo a) & wait; exec env -i'"),
    "busybox": ("busybox", "busybox sh -c 'seq 1000 | awk \"{ s += \\$1 } END { print s }\" | gzip | zcat'"),
    "gcc_and_make": ("gcc make", "echo 'int main() { return 42; }' | tee a.c > b.c; "
                     "make -s -j2 CFLAGS=-O2 a b && ./a; echo $?; sha256sum < b"),
    "git": ("git", "export HOME=. GIT_CONFIG_NOSYSTEM=1; git init -q; "
            "export GIT_AUTHOR_DATE=@1000000000 GIT_COMMITTER_DATE=@1000000000; seq 5000 > file; "
            "git add file; git -c user.name=t -c user.email=t commit -qm first; "
            "git gc -q; git log --stat; git fsck"),
    "xz_threads": ("xz", "seq 200000 | xz -1 -T2 --block-size=100000 | tee packed | xz -d -T2 | cksum; "
                   "cksum packed"),
    "sqlite": ("sqlite3", "sqlite3 db 'create table t as select value from generate_series(1, 20000); "
               "select sum(value) from t'"),
}

INTERPRETED = {
    "python_multiprocessing": ("python3", "-c", PYTHON_POOL),
    "perl_alarms": ("perl", "-e", PERL_ALARMS),
    "node": ("node", "-e", NODE_JIT),
    "luajit": ("luajit", "-e", LUAJIT_TRACES),
}


@pytest.fixture
def compare(tmp_path_factory):
    def compare(*command, events=EVENT_SETS["plain"]):
        expected = native(*command, cwd=tmp_path_factory.mktemp("native"))
        assert expected.stdout and expected.status in (0, 3), expected.stderr
        assert_unchanged(expected, translated(*command, events=events, cwd=tmp_path_factory.mktemp("soft")))
    return compare


@pytest.mark.parametrize("programs, script", SCRIPTS.values(), ids=SCRIPTS)
def test_shell_script(compare, programs, script):
    for program in programs.split():
        need_program(program)
    compare("sh", "-c", script)


@pytest.mark.parametrize("events", EVENT_SETS.values(), ids=EVENT_SETS)
@pytest.mark.parametrize("program, flag, script", INTERPRETED.values(), ids=INTERPRETED)
def test_interpreter(compare, program, flag, script, events):
    compare(need_program(program), flag, script, events=events)


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-static-pie"])
def test_cpp_exceptions(compare, tmp_path_factory, linking):
    folder = tmp_path_factory.getbasetemp()
    if not (folder / "exceptions.o").exists():
        run(need_program("g++"), "-O1", "-fPIE", "-c", SOURCES / "real" / "exceptions.cc", cwd=folder)
    run("g++", linking, "-pthread", "exceptions.o", "-o", "exceptions", cwd=folder)
    compare(folder / "exceptions")


def test_go(compare, tmp_path):
    run(need_program("go"), "build", "-o", tmp_path / "preemption", SOURCES / "real" / "preemption.go",
        env={"CGO_ENABLED": "0", "GOCACHE": str(tmp_path / "cache"), "GOPATH": str(tmp_path)}, timeout=600)
    compare(tmp_path / "preemption")


def test_jvm(compare, tmp_path):
    run(need_program("javac"), "-d", tmp_path, SOURCES / "real" / "Virtual.java")
    compare(need_program("java"), "-cp", tmp_path, "Virtual")


# The parts that neither sleep for long nor depend on how busy the machine is.
CPYTHON_SUITES = {
    "test_signal": ["PosixTests", "WakeupSignalTests", "PendingSignalsTests", "RaiseSignalTest",
                    "test_itimer_real"],
    "test_thread": ["ThreadRunningTests", "BarrierTest", "TestForkInThread"],
    "test_threadsignals": ["test_signals", "test_lock_acquire_*", "test_rlock_acquire_*"],
    "test_subprocess": ["POSIXProcessTestCase"],
    "test_mmap": ["MmapTests"],
}


def verdicts(outcome):
    return re.findall(r"^(test\w+ \(.*?\)).*? \.\.\. (ok|FAIL|ERROR|skipped)", outcome.stdout.decode(),
                      re.M | re.S)


@pytest.mark.parametrize("module", CPYTHON_SUITES)
def test_cpython_suite(module, tmp_path):
    python = need_program("python3")
    library = run(python, "-c", "import os; print(os.path.dirname(os.__file__))").stdout.strip()
    if not Path(library, "test", f"{module}.py").exists():
        pytest.skip("CPython's test suite is not installed")
    command = [python, "-m", "test", "-v", module, *(f"-m{name}" for name in CPYTHON_SUITES[module])]
    with ThreadPoolExecutor() as pool:
        native_run = pool.submit(native, *command, cwd=tmp_path, timeout=600)
        found = translated(*command, events=EVENT_SETS["plain"], cwd=tmp_path, timeout=600)
    expected = native_run.result()
    assert [verdict for _, verdict in verdicts(expected)].count("ok") >= 3
    assert (found.status, verdicts(found)) == (expected.status, verdicts(expected)), found.stdout.decode()
