"""What this machine offers this user, found without tally: a broken feature must fail, not skip."""
import ctypes
import errno
import functools
import os
import platform
import struct
from pathlib import Path

import pytest

from support import PROGRAMS, need_program, run

LIBC = ctypes.CDLL(None, use_errno=True)
CALL_NUMBERS = {"x86_64": (298, 321), "aarch64": (241, 280), "ppc64le": (319, 361)}
PERF_EVENT_OPEN, BPF = CALL_NUMBERS[platform.machine()]

# From linux/perf_event.h, linux/hw_breakpoint.h and linux/bpf.h.
TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_BREAKPOINT = 0, 1, 5
DISABLED, INHERIT, USER_ONLY = 1 << 0, 1 << 1, 3 << 5
SAMPLE_TID, SAMPLE_READ, SAMPLE_BRANCH_STACK = 1 << 1, 1 << 4, 1 << 11
BRANCH_USER, BRANCH_ANY = 1 << 0, 1 << 3
FLAG_PID_CGROUP = 1 << 2
BREAKPOINT_WRITE = 2
PROG_LOAD, PROG_TYPE_RAW_TRACEPOINT = 5, 17

PROBES = {}


def probe(function):
    PROBES[function.__name__] = function
    return function


@functools.cache
def has(name):
    return bool(PROBES[name]())


def need(*names):
    """Skips the test unless each of the probes below succeeds."""
    for name in names:
        if not has(name):
            pytest.skip(f"lacks {name}: {PROBES[name].__doc__}")


def failure_of(number, *arguments):
    """The errno of a system call that gives a descriptor, or 0."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *arguments)]
    fd = LIBC.syscall(*words)
    return ctypes.get_errno() if fd < 0 else os.close(fd) or 0


def opens(kind=TYPE_SOFTWARE, bits=USER_ONLY, pid=0, cpu=-1, flags=0, fields=0, watched=0, branches=0):
    """Whether the kernel opens event 0 of a kind: cycles or cpu-clock. With `fields` it samples."""
    attr = struct.pack("IIQQQQQIIQQQ", kind, 80, 0, 1_000_000 if fields else 0, fields, 0, DISABLED | bits, 0,
                       BREAKPOINT_WRITE if watched else 0, watched, 8 if watched else 0, branches)
    return not failure_of(PERF_EVENT_OPEN, attr, pid, cpu, -1, flags)


def succeeds(*command):
    return not run(*command, status=None).returncode


def perf_counts(event):
    return succeeds(need_program("perf"), "stat", "-e", event, "true")


def paranoid_level():
    file = Path("/proc/sys/kernel/perf_event_paranoid")
    return int(file.read_text()) if file.exists() else None


def bpf_failure():
    code = ctypes.create_string_buffer(b"\xb7" + bytes(7) + b"\x95" + bytes(7))  # r0 = 0; exit
    licence = ctypes.create_string_buffer(b"MIT")
    attr = struct.pack("IIQQ", PROG_TYPE_RAW_TRACEPOINT, 2, ctypes.addressof(code), ctypes.addressof(licence))
    return failure_of(BPF, PROG_LOAD, attr, len(attr))


@probe
def software():
    """perf events in user space"""
    return opens()


@probe
def kernel():
    """perf events in the kernel"""
    return opens(bits=0)


@probe
def cpus():
    """perf events on whole CPUs"""
    return opens(bits=0, pid=-1, cpu=min(os.sched_getaffinity(0)))


@probe
def cgroups():
    """a cgroup hierarchy that takes perf events"""
    for _, folder, kind, *_ in map(str.split, Path("/proc/self/mounts").read_text().splitlines()):
        if kind.startswith("cgroup") and os.access(folder, os.R_OK):
            fd = os.open(folder, os.O_RDONLY)
            works = opens(pid=fd, cpu=min(os.sched_getaffinity(0)), flags=FLAG_PID_CGROUP)
            os.close(fd)
            if works:
                return True
    return False


@probe
def breakpoints():
    """debug registers"""
    return opens(TYPE_BREAKPOINT, watched=0x10000)


@probe
def tracepoints():
    """tracepoints that perf can count in the kernel"""
    return has("kernel") and perf_counts("sched:sched_switch")


@probe
def syscall_tracepoints():
    """tracepoints of system calls"""
    return has("tracepoints") and perf_counts("syscalls:sys_enter_close")


def need_tracepoint(name):
    need("syscall_tracepoints" if name.startswith("syscalls:") else "tracepoints")


@probe
def inherited_reads():
    """Linux 6.12, where a group that is read at each sample can be inherited"""
    return opens(bits=USER_ONLY | INHERIT, fields=SAMPLE_TID | SAMPLE_READ)


@probe
def pmu():
    """a core PMU"""
    folders = Path("/sys/bus/event_source/devices").glob("*")
    return any(folder.name == "cpu" or (folder / "cpus").exists() for folder in folders)


@probe
def branch_record():
    """a last branch record"""
    return opens(TYPE_HARDWARE, fields=SAMPLE_BRANCH_STACK, branches=BRANCH_USER | BRANCH_ANY)


@probe
def soft():
    """x86-64, which the translator is for"""
    return platform.machine() == "x86_64"


@probe
def bpf_call():
    """the system call bpf"""
    return bpf_failure() != errno.ENOSYS


@probe
def bpf():
    """BPF programs for tracing"""
    return not bpf_failure()


@probe
def uprobes():
    """the uprobe PMU"""
    return Path("/sys/bus/event_source/devices/uprobe").exists()


@probe
def kprobes():
    """the kprobe PMU"""
    return Path("/sys/bus/event_source/devices/kprobe").exists()


@probe
def kallsyms():
    """the kernel's addresses"""
    with open("/proc/kallsyms") as symbols:
        return any(int(line.split()[0], 16) for line in symbols if line.endswith(" vfs_read\n"))


@probe
def namespaces():
    """new pid and mount namespaces"""
    return succeeds(need_program("unshare"), "--pid", "--fork", "--mount-proc", "true")


@probe
def personality():
    """a choice of address layouts"""
    return succeeds(need_program("setarch"), "--addr-compat-layout", "--addr-no-randomize", "true")


@probe
def ptrace():
    """tracing a child"""
    child = os.fork()
    if not child:
        os._exit(LIBC.ptrace(0, 0, None, None) != 0)  # PTRACE_TRACEME
    return not os.waitpid(child, 0)[1]


@probe
def i386():
    """32-bit programs"""
    return has("soft") and run("sh", "-c", PROGRAMS / "i386", status=None).returncode == 3


@probe
def two_cpus():
    """CPUs 0 and 1"""
    return {0, 1} <= os.sched_getaffinity(0)
