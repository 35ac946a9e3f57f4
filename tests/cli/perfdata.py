"""Recordings for the tests: made up record by record, or made by Debian's perf.

The writer here shares no code with tally's, and perf has to agree with what it writes.
"""
import json
import struct

from probes import has, need
from support import need_program, run, tally

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD = (1 << bit for bit in range(9))
BRANCH_STACK, IDENTIFIER = 1 << 11, 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, LOST_SAMPLES, KSYMBOL = 1, 2, 3, 4, 7, 9, 13, 17
ATTR, FINISHED_ROUND, FEATURE = 64, 68, 80
SAMPLE_ID_ALL, EXCLUDE_GUEST = 18, 20
HOSTNAME, EVENT_DESC = 3, 12


def padded(text):
    data = text.encode(errors="surrogateescape") + b"\0"
    return data + bytes(-len(data) % 8)


class Recording:
    """Event number n has the id n + 1."""

    def __init__(self, events=("cycles",), fields=USUAL, order="<", branch_type=8, read_format=0):
        self.events, self.fields, self.order = events, fields, order
        self.branch_type, self.read_format = branch_type, read_format
        self.records = []
        self.time = 1_000_000_000
        self.functions = {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def bit_fields(self, *fields):
        """A word of (first bit, width, value), laid out as this byte order's compilers do."""
        return sum(value << (first if self.order == "<" else 64 - first - width)
                   for first, width, value in fields)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body, misc=0):
        self.records.append(self.record(kind, body, misc))

    def tick(self, time):
        self.time += 1000
        return self.time if time is None else time

    def add_side(self, kind, body, misc=USER, pid=1, time=None):
        self.add(kind, body + self.pack("iiQIIQ", pid, pid, self.tick(time), 0, 0, 1), misc)

    def comm(self, pid, name, tid=None, time=None):
        self.add_side(COMM, self.pack("ii", pid, tid or pid) + padded(name), pid=pid, time=time)

    def fork(self, parent, pid, tid=None):
        self.add_side(FORK, self.pack("iiiiQ", pid, parent, tid or pid, parent, self.time), pid=parent)

    def exit(self, pid, tid=None):
        self.add_side(EXIT, self.pack("iiiiQ", pid, 1, tid or pid, 1, self.time), pid=pid)

    def mmap(self, pid, start, length, path, offset=0, misc=USER, time=None):
        self.add_side(MMAP, self.pack("iiQQQ", pid, pid, start, length, offset) + padded(path), misc, pid,
                      time)

    def function(self, name):
        """An address in a kernel function of that name, which needs no file."""
        if name not in self.functions:
            start = self.functions[name] = 0xffffffffc0000000 + 0x100 * len(self.functions)
            self.add_side(KSYMBOL, self.pack("QIHH", start, 0x100, 1, 0) + padded(name), KERNEL)
        return self.functions[name] + 4

    def sample(self, ip, pid=1, tid=None, event=0, period=1, cpu=0, time=None, misc=USER, chain=(),
               branches=(), counts=()):
        body = self.pack("QQiiQIIQ", event + 1, ip, pid, tid or pid, self.tick(time), cpu, 0, period)
        if self.fields & READ:
            body += self.pack("Q", len(counts))
            body += b"".join(self.pack("QQ", count, index + 1) for index, count in enumerate(counts))
        if self.fields & CALLCHAIN:
            body += self.pack(f"Q{len(chain)}Q", len(chain), *chain)
        if self.fields & BRANCH_STACK:
            body += self.pack("Q", len(branches))
            for source, target, missed, cycles, kind, *speculation in branches:
                flags = self.bit_fields((0, 1, missed is True), (1, 1, missed is False), (4, 16, cycles),
                                        (20, 4, kind), (24, 2, sum(speculation)))
                body += self.pack("QQQ", source, target, flags)
        self.add(SAMPLE, body, misc)

    def stack(self, *names, times=1, **options):
        """Samples whose call chain is these functions, outermost first."""
        chain = [self.function(name) for name in reversed(names)]
        for _ in range(times):
            self.sample(chain[0], misc=KERNEL, chain=[IN_KERNEL, *chain], **options)

    def attr(self, index):
        flags = self.bit_fields((SAMPLE_ID_ALL, 1, 1), (EXCLUDE_GUEST, 1, 1))
        return self.pack("IIQQQQQ24xQ32x", 0, 112, index, 1, self.fields, self.read_format, flags,
                         self.branch_type if self.fields & BRANCH_STACK else 0)

    def features(self):
        def string(text):
            return self.pack("I", len(padded(text))) + padded(text)

        names = b"".join(self.attr(index) + self.pack("I", 1) + string(name) + self.pack("Q", index + 1)
                         for index, name in enumerate(self.events))
        return {HOSTNAME: string("made-up"), EVENT_DESC: self.pack("II", len(self.events), 112) + names}

    @property
    def data_offset(self):
        return 104 + len(self.events) * (8 + 128)

    def offset_of(self, record):
        return self.data_offset + sum(map(len, self.records[:record]))

    def as_file(self):
        count, data, features = len(self.events), b"".join(self.records), self.features()
        header = self.pack("9Q4Q", 0x32454c4946524550, 104, 128, 104 + 8 * count, 128 * count,
                           self.data_offset, len(data), 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
        ids = b"".join(self.pack("Q", index + 1) for index in range(count))
        attrs = b"".join(self.attr(index) + self.pack("QQ", 104 + 8 * index, 8) for index in range(count))
        offset, table = self.data_offset + len(data) + 16 * len(features), b""
        for body in features.values():
            table += self.pack("QQ", offset, len(body))
            offset += len(body)
        return header + ids + attrs + data + table + b"".join(features.values())

    def as_pipe(self):
        attrs = [self.record(ATTR, self.attr(index) + self.pack("Q", index + 1))
                 for index in range(len(self.events))]
        features = [self.record(FEATURE, self.pack("Q", bit) + body) for bit, body in self.features().items()]
        return self.pack("QQ", 0x32454c4946524550, 16) + b"".join(attrs + features + self.records)

    def save(self, folder, pipe=False):
        path = folder / "made-up.data"
        path.write_bytes(self.as_pipe() if pipe else self.as_file())
        return path


def perf(*arguments, **options):
    return run(need_program("perf"), *arguments, **options)


def perf_record(path, *arguments):
    """Starts with "-e" and its events, and skips the test where this user may not record those."""
    need("tracepoints" if arguments[1].startswith("sched:") else "software")
    # Newer kernels want privileges for the kernel's frames, even with its samples left out.
    frames = [] if has("kernel") else ["--user-callchains"]
    result = perf("record", "-q", "-N", *frames, "-o", path, *arguments, text=False)
    return result.stdout if path == "-" else path


def info(path, **options):
    return json.loads(tally("info", "--json", "-i", path, **options).stdout)


def report(path, *arguments):
    """The events of the JSON report."""
    return json.loads(tally("report", "--json", "-i", path, *arguments).stdout)["events"]


def script(path, *arguments):
    return tally("script", "-i", path, *arguments).stdout
