/* Finding a machine's PMUs, and choosing among them. */
#include "machine/pmu.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "machine/machine.h"
#include "machine/sysfs.h"
#include "machine/topology.h"

static struct tally_error *load_cpus(struct pmu *pmu)
{
	char list[SYSFS_VALUE_SIZE];

	/* These count anywhere, and every look into sysfs shows in the time of a short count. */
	if (pmu_is_software(pmu))
		return NULL;
	if (sysfs_read(pmu->machine, list, SYSFS_PMUS "/%s/cpus", pmu->name))
		pmu->is_core = true;
	else if (sysfs_read(pmu->machine, list, SYSFS_PMUS "/%s/cpumask", pmu->name))
		pmu->needs_cpu = !pmu->is_core;
	else
		return NULL;
	/* Drivers print the number of their one CPU, which is -1 while they have none. */
	pmu->is_offline = !*list || !strcmp(list, "-1");
	return pmu->is_offline ? NULL : cpuset_parse(&pmu->cpus, list);
}

static struct tally_error *load_details(struct pmu *pmu)
{
	char value[SYSFS_VALUE_SIZE];
	uint64_t type;

	if (!sysfs_read(pmu->machine, value, SYSFS_PMUS "/%s/type", pmu->name))
		return pmu->machine->snapshot ? error_input("the snapshot does not give its type")
					      : error_system(errno, "cannot read its type");
	if (!parse_unsigned(value, strlen(value), &type) || type > UINT32_MAX)
		return error_input("its type is '%s', not a number", value);
	pmu->type = (uint32_t)type;
	pmu->is_core = !strcmp(pmu->name, "cpu") || !strcmp(pmu->name, "cpum_cf");
	TRY(load_cpus(pmu));
	if (!pmu->needs_cpu || !sysfs_read(pmu->machine, value, SYSFS_PMUS "/%s/alias", pmu->name))
		return NULL;
	pmu->other_name = arena_strdup(&pmu->machine->arena, value);
	return pmu->other_name ? NULL : error_no_memory();
}

static struct tally_error *add_pmu(struct tally_machine *machine, const char *name, bool stand_in)
{
	struct pmu *pmu = arena_alloc(&machine->arena, sizeof(*pmu));

	if (!pmu || !(pmu->name = arena_strdup(&machine->arena, name)))
		return error_no_memory();
	pmu->machine = machine;
	pmu->type = PERF_TYPE_RAW;
	pmu->is_core = pmu->is_stand_in = stand_in;
	TRY(array_push(&machine->pmus, pmu));

	struct tally_error *error = stand_in ? NULL : load_details(pmu);

	machine->core_pmu_count += pmu->is_core && !pmu->is_offline;
	return error ? error_with_context(error, "PMU %s", name) : NULL;
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = *(struct pmu *const *)left, *b = *(struct pmu *const *)right;

	return a->is_core != b->is_core ? b->is_core - a->is_core : strverscmp(a->name, b->name);
}

static bool has_any_cpu_of(const struct pmu *pmu, const cpuset *cpus)
{
	array_for_each(cpu, &pmu->cpus)
		if (cpuset_has(cpus, *cpu))
			return true;
	return !pmu->cpus.count;
}

/* Intel's core PMUs list only online CPUs, but Arm's go on listing a cluster that is off. */
static void find_offline_clusters(struct tally_machine *machine)
{
	const cpuset *online;

	if (machine->core_pmu_count < 2 || error_discard(machine_online_cpus(machine, &online)))
		return;
	array_for_each(pmu, &machine->pmus) {
		if (!(*pmu)->is_core || has_any_cpu_of(*pmu, online))
			continue;
		(*pmu)->is_offline = true;
		machine->core_pmu_count--;
	}
}

static struct tally_error *set_offline_pmus_aside(struct tally_machine *machine)
{
	size_t kept = 0;

	array_for_each(pmu, &machine->pmus)
		if ((*pmu)->is_offline)
			TRY(array_push(&machine->offline_pmus, *pmu));
	array_for_each(pmu, &machine->pmus)
		if ((*pmu)->is_offline)
			pmu_release(*pmu);
		else
			machine->pmus.items[kept++] = *pmu;
	machine->pmus.count = kept;
	return NULL;
}

static struct tally_error *add_all_pmus(struct tally_machine *machine)
{
	AUTO_LISTING struct listing listing = { 0 };

	TRY(sysfs_list(machine, &listing, SYSFS_PMUS));
	array_for_each(name, &listing.names)
		TRY(add_pmu(machine, *name, false));
	find_offline_clusters(machine);
	TRY(set_offline_pmus_aside(machine));
	return machine->core_pmu_count ? NULL : add_pmu(machine, "cpu", true);
}

struct tally_error *machine_load_pmus(struct tally_machine *machine)
{
	if (machine->pmus.count)
		return NULL;

	struct tally_error *error = add_all_pmus(machine);

	if (error) {
		array_for_each(pmu, &machine->pmus)
			pmu_release(*pmu);
		machine->pmus.count = machine->offline_pmus.count = machine->core_pmu_count = 0;
	}
	array_sort(&machine->pmus, compare_pmus);
	return error;
}

struct pmu *machine_pmu_by_name(const struct tally_machine *machine, const char *name)
{
	array_for_each(pmu, &machine->pmus)
		if (!strcasecmp((*pmu)->name, name) ||
		    ((*pmu)->other_name && !strcasecmp((*pmu)->other_name, name)))
			return *pmu;
	return NULL;
}

struct pmu *machine_pmu_by_type(const struct tally_machine *machine, uint32_t type)
{
	array_for_each(pmu, &machine->pmus)
		if ((*pmu)->type == type)
			return *pmu;
	return NULL;
}

static const char *without_uncore(const char *name)
{
	static const char prefix[] = "uncore_";

	return strncasecmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}

/* What tells one box from the next: 3, _3, _0_1, or an address such as _87e1b0000000. */
static bool is_instance_suffix(const char *suffix, bool follows_digit)
{
	enum {
		SHORTEST_ADDRESS = 4
	};

	if (*suffix == '_')
		suffix++;
	else if (follows_digit)
		return false;

	size_t length = strlen(suffix);

	return (length && *suffix != '_' && strspn(suffix, "0123456789_") == length) ||
	       (length >= SHORTEST_ADDRESS && strspn(suffix, "0123456789abcdef") == length);
}

static bool name_matches(const char *name, const char *pattern)
{
	size_t length = strlen(pattern = without_uncore(pattern));

	if (!fnmatch(pattern, name = without_uncore(name), FNM_CASEFOLD))
		return true;
	return length && !strncasecmp(name, pattern, length) &&
	       is_instance_suffix(name + length, strchr("0123456789", pattern[length - 1]));
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	return name_matches(pmu->name, pattern) ||
	       (pmu->other_name && name_matches(pmu->other_name, pattern));
}

bool pmu_is_software(const struct pmu *pmu)
{
	return pmu->type == PERF_TYPE_SOFTWARE || pmu->type == PERF_TYPE_TRACEPOINT ||
	       pmu->type == PERF_TYPE_BREAKPOINT || !strcmp(pmu->name, "msr") ||
	       !strcmp(pmu->name, "kprobe") || !strcmp(pmu->name, "uprobe");
}

bool pmu_is_hybrid(const struct pmu *pmu)
{
	return pmu && pmu->is_core && pmu->machine->core_pmu_count > 1;
}

uint64_t pmu_generic_bits(const struct pmu *pmu)
{
	bool needs_naming = pmu_is_hybrid(pmu);

	/*
	 * Left to itself the kernel takes the PMU of raw events, or else the first that it finds.
	 */
	array_for_each(other, &pmu->machine->offline_pmus)
		needs_naming |= (*other)->is_core && pmu->type != PERF_TYPE_RAW;
	return needs_naming ? (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
}

void pmu_release(struct pmu *pmu)
{
	if (!pmu)
		return;
	array_free(&pmu->cpus);
	array_free(&pmu->formats);
	array_free(&pmu->aliases);
	intern_free(&pmu->alias_names);
}
