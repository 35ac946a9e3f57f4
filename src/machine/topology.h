/* Which CPUs a machine has, and what they share. */
#pragma once

#include "base/cpuset.h"

struct tally_machine;

/* Where sysfs does not say, a part is 0, and a cache has level 0. */
struct cpu_position {
	int node, socket, die, cluster, core;
	int cache_level, cache_id;
};

/* As they were when first asked for. */
MUST_CHECK struct tally_error *machine_online_cpus(struct tally_machine *machine,
						   const cpuset **cpus);

/* As they are now, added to `cpus`. */
MUST_CHECK struct tally_error *machine_read_online_cpus(struct tally_machine *machine,
							cpuset *cpus);

/* The cache is the one at `cache_level`, or the highest if that is 0. */
MUST_CHECK struct tally_error *machine_cpu_position(struct tally_machine *machine, int cpu,
						    int cache_level, struct cpu_position *position);
