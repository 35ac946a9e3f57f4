/* The inside of a machine. Everything is read on first use, and kept. */
#pragma once

#include <stdatomic.h>
#include <tally/machine.h>

#include "base/arena.h"
#include "base/cpuset.h"
#include "machine/pmu.h"
#include "machine/snapshot.h"

struct tally_machine {
	atomic_uint references;
	struct arena arena;
	struct snapshot *snapshot; /* NULL for the live machine */
	const char *events_dir;    /* or NULL */
	const char *cpuid;
	const char *tracing_events; /* the folder, relative to /sys */
	bool may_mount_tracefs;     /* the command sets it; a library changes no mounts */
	pmu_list pmus;              /* core PMUs first, each kind in name order */
	size_t core_pmu_count;
	pmu_list offline_pmus; /* not among `pmus`: they count nothing */
	struct pmu *soft_pmu;
	cpuset online_cpus;
	/* machine/vendor keeps its tables here once it has loaded them, with their destructor. */
	struct vendor *vendor;
	void (*free_vendor)(struct vendor *vendor);
};

/* Shares `machine`, or opens the live one if it is NULL. tally_machine_close() lets go. */
MUST_CHECK struct tally_error *machine_acquire(struct tally_machine *machine,
					       struct tally_machine **acquired);

/* The CPU's model as vendor tables spell it, such as GenuineIntel-6-8F-8; "" if unknown. */
MUST_CHECK struct tally_error *machine_cpuid(struct tally_machine *machine, const char **cpuid);

DEFINE_CLEANUP(tally_machine_close, struct tally_machine *)
#define AUTO_MACHINE CLEANUP(tally_machine_close_p)
