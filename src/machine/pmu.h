/* A PMU as sysfs describes it: its type, its CPUs, its format fields and its named events. */
#pragma once

#include "base/cpuset.h"
#include "base/intern.h"

enum {
	CONFIG_WORDS = 4, /* config, config1, config2, config3 */
	PMU_NAME_LIMIT = 256,
};

/* Not a type of the kernel's, which numbers its PMUs upwards from 0. */
#define SOFT_PMU_TYPE UINT32_C(0xfffffff0)

/* A field such as umask: its value's bits are dealt out to the set bits of `mask`, low first. */
struct pmu_format {
	const char *name;
	unsigned word;
	uint64_t mask;
};

/* A named event, from sysfs or a vendor's table. */
struct pmu_alias {
	const char *name;
	const char *terms;       /* such as "event=0x3c,umask=1,core=?" */
	const char *unit;        /* "" for none */
	const char *description; /* or NULL */
	double scale;
	bool snapshot; /* it reads a level, such as a temperature, and does not add up */
};

struct pmu {
	struct tally_machine *machine;
	const char *name;
	const char *other_name; /* from its `alias` file, or NULL */
	uint32_t type;
	bool is_core;
	bool is_stand_in; /* the "cpu" that hardware events name on a machine with no core PMU */
	bool needs_cpu;   /* it has a cpumask: it counts whole CPUs or packages, never a task */
	bool is_offline;  /* none of its CPUs is online */
	cpuset cpus;      /* where it can be opened; empty for anywhere */

	bool formats_loaded;
	ARRAY(struct pmu_format) formats;
	bool aliases_listed;
	ARRAY(struct pmu_alias) aliases; /* `terms` is NULL until an alias is first asked for */
	struct intern alias_names;       /* in lower case, numbered as `aliases` */
};

typedef ARRAY(struct pmu *) pmu_list;

/* Fills in machine->pmus and core_pmu_count, which is at least 1. */
MUST_CHECK struct tally_error *machine_load_pmus(struct tally_machine *machine);

/* These need machine_load_pmus(), and return NULL if there is no such PMU. */
struct pmu *machine_pmu_by_name(const struct tally_machine *machine, const char *name);
struct pmu *machine_pmu_by_type(const struct tally_machine *machine, uint32_t type);

/*
 * The software PMU, which is not among machine->pmus, so that no wildcard takes it. Its aliases are
 * in the order of enum soft_event.
 */
MUST_CHECK struct tally_error *machine_soft_pmu(struct tally_machine *machine, struct pmu **pmu);

/* Whether a pattern such as uncore_imc, imc or cpu_* takes in this PMU. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/* Whether its events can join a group on any other PMU. */
bool pmu_is_software(const struct pmu *pmu);

/* One of several kinds of core. */
bool pmu_is_hybrid(const struct pmu *pmu);

/* What in a generic event's config sends it to this core PMU; 0 if it goes there anyway. */
uint64_t pmu_generic_bits(const struct pmu *pmu);

void pmu_release(struct pmu *pmu);

/* Finding ignores letter case, and gives NULL for a name that the PMU lacks. */
MUST_CHECK struct tally_error *pmu_load_formats(struct pmu *pmu);
MUST_CHECK struct tally_error *pmu_find_format(struct pmu *pmu, const char *name,
					       const struct pmu_format **format);
uint64_t pmu_format_largest(const struct pmu_format *format);
uint64_t pmu_format_deposit(const struct pmu_format *format, uint64_t value);
uint64_t pmu_format_extract(const struct pmu_format *format, uint64_t word);

/* The events in sysfs. Listing gives their names; finding one reads the rest of it. */
MUST_CHECK struct tally_error *pmu_list_aliases(struct pmu *pmu);
MUST_CHECK struct tally_error *pmu_find_alias(struct pmu *pmu, const char *name,
					      const struct pmu_alias **alias);
MUST_CHECK struct tally_error *pmu_add_alias(struct pmu *pmu, const struct pmu_alias *alias);
bool pmu_has_alias(struct pmu *pmu, const char *name);
