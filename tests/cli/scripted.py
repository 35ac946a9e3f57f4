"""The scripted kernel: a snapshot's hardware PMUs, simulated under the real tally.

It is preloaded, and enforces what the real drivers do: a limit on counters, one PMU a group,
topdown metrics only under slots, uncore events only on their CPUs, who may sample in a group,
and what a user may count. Software events, tracepoints and breakpoints go to the real kernel, and
cannot share a group with scripted ones. Events open for sampling, but take no samples.

Its time goes in steps of one second, one step for each read of a group.
"""
import json
import re

from support import BUILD, machine, tally

REAL_PMUS = {"software", "tracepoint", "breakpoint", "kprobe", "uprobe", "msr"}


def cpu_mask(cpus):
    mask = 0
    for part in [] if cpus in ("", "-1") else cpus.split(","):
        first, _, last = part.partition("-")
        mask |= (2 << int(last or first)) - (1 << int(first))
    return mask


class Kernel:
    def __init__(self, name, log=None):
        self.snapshot = machine(name) if isinstance(name, str) else name
        self.log = log
        self.lines = []
        files = dict(line.split("\t") for line in self.snapshot.read_text().splitlines() if "\t" in line)
        names = [found[1] for path in files if (found := re.fullmatch(r"bus/.*/(\w+)/type", path))]
        self.pmus = {name: self.describe(files, name) for name in names if name not in REAL_PMUS}
        cores = [pmu for pmu in self.pmus.values() if pmu["core"]]
        for pmu in cores:
            pmu["percent"] = 100 // sum(bool(each["cpus"]) for each in cores) if pmu["cpus"] else 0

    @staticmethod
    def describe(files, name):
        def get(file):
            return files.get(f"bus/event_source/devices/{name}/{file}")

        lists = get("cpus"), get("cpumask"), files["devices/system/cpu/online"]
        cpus = next(each for each in lists if each is not None)
        return {"type": int(get("type")), "core": int(name == "cpu" or get("cpus") is not None),
                "slots": int(bool(get("events/slots"))), "aux": int(bool(get("events/mem-loads-aux"))),
                "named": 1, "counters": 8, "held": 0, "percent": 100,
                "cpus": cpu_mask(cpus), "refusal": 0}

    def pmu(self, name, **settings):
        """Set `counters`, `held` (by the watchdog), `percent` (of a task's time) or `refusal` (errno).

        `named=0` refuses a generic event that names its PMU, as arm64 does before Linux 6.6.
        """
        assert settings.keys() <= self.pmus[name].keys()
        self.pmus[name] |= settings
        return self

    def count(self, pmu, config, *values, type=None, config1=0):
        """How often an event really happens, on each CPU or in the task, step by step.

        The last value repeats, and other events read 0. `type` is 0 or 3 for a generic event.
        """
        own = self.pmus[pmu]["type"]
        words = [own, own if type is None else type, config, config1, *values]
        self.lines.append("count " + " ".join(map(str, words)))
        return self

    def offline(self, cpu, after_steps):
        self.lines.append(f"offline {cpu} {after_steps}")
        return self

    def user(self, paranoid, *capabilities):
        """Run as a user with only these capabilities, by number, under Debian's rules."""
        self.lines.append(f"user {paranoid} {sum(1 << each for each in capabilities)}")
        return self

    def env(self):
        pmus = ["pmu " + " ".join(map(str, pmu.values())) for pmu in self.pmus.values()]
        return {"LD_PRELOAD": str(BUILD / "tests" / "libscripted_kernel.so"),
                "ASAN_OPTIONS": "verify_asan_link_order=0",
                "SCRIPTED_KERNEL": "\n".join(pmus + self.lines),
                } | ({"SCRIPTED_KERNEL_LOG": str(self.log)} if self.log else {})

    def run(self, command, *arguments, **options):
        return tally(command, "--machine", self.snapshot, *arguments, env=self.env(), **options)

    def stat(self, *arguments, **options):
        """The objects that `tally stat -j` prints."""
        result = self.run("stat", "-j", "--log-fd", "1", *arguments, **options)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def opens(self):
        """Each attempt to open a scripted event; needs `log`. `result` is a descriptor or -errno."""
        return [json.loads(line) for line in self.log.read_text().splitlines()]
