#include "metric/literal.h"

#include <string.h>
#include <strings.h>

#include "base/nearest.h"
#include "base/number.h"
#include "machine/sysfs.h"
#include "machine/topology.h"

#ifdef __x86_64__
#include <cpuid.h>

/* Intel states it in leaf 0x15, hypervisors in leaf 0x40000010, older CPUs in their name. */
static double live_tsc_hertz(void)
{
	unsigned a, b, c, d, brand[13] = { 0 };
	const char *end, *sign;
	double gigahertz;

	if (__get_cpuid(0x15, &a, &b, &c, &d) && a && b && c)
		return (double)c * b / a;
	if (__get_cpuid(1, &a, &b, &c, &d) && c >> 31) {
		__cpuid(0x40000000, a, b, c, d);
		if (a >= 0x40000010) {
			__cpuid(0x40000010, a, b, c, d);
			if (a)
				return a * 1e3;
		}
	}
	for (size_t i = 0; i < 3; i++)
		__get_cpuid(0x80000002 + (unsigned)i, &brand[4 * i], &brand[4 * i + 1],
			    &brand[4 * i + 2], &brand[4 * i + 3]);
	sign = strstr((const char *)brand, "@ ");
	if (sign && parse_real(sign + 2, &gigahertz, &end) && !strncmp(end, "GHz", 3))
		return gigahertz * 1e9;
	return 0;
}
#else
static double live_tsc_hertz(void)
{
	return 0;
}
#endif

enum literal {
	NUM_PACKAGES, /* the first three are how many parts of a CPU's position tell it apart */
	NUM_DIES,
	NUM_CORES,
	NUM_CPUS,
	NUM_CPUS_ONLINE,
	SMT_ON,
	CORE_WIDE,
	HAS_PMEM,
	SLOTS,
	SYSTEM_TSC_FREQ,
};

static const char *const names[] = {
	[NUM_PACKAGES] = "num_packages",
	[NUM_DIES] = "num_dies",
	[NUM_CORES] = "num_cores",
	[NUM_CPUS] = "num_cpus",
	[NUM_CPUS_ONLINE] = "num_cpus_online",
	[SMT_ON] = "smt_on",
	[CORE_WIDE] = "core_wide",
	[HAS_PMEM] = "has_pmem",
	[SLOTS] = "slots",
	[SYSTEM_TSC_FREQ] = "system_tsc_freq",
};

bool smt_is_on(const struct tally_machine *machine)
{
	char value[SYSFS_VALUE_SIZE];

	if (sysfs_read(machine, value, SYSFS_CPUS "/smt/active"))
		return !strcmp(value, "1");
	return sysfs_read(machine, value, SYSFS_CPUS "/cpu0/topology/thread_siblings_list") &&
	       strpbrk(value, ",-");
}

static struct tally_error *count_parts(struct tally_machine *machine, enum literal literal,
				       double *count)
{
	CLEANUP(intern_free) struct intern seen = { 0 };
	const cpuset *online;

	TRY(machine_online_cpus(machine, &online));
	array_for_each(cpu, online) {
		struct cpu_position position;
		size_t number;

		TRY(machine_cpu_position(machine, *cpu, 0, &position));

		int key[] = { position.socket, position.die, position.core };

		TRY(intern_add(&seen, key, (literal + 1) * sizeof(*key), &number));
	}
	*count = (double)seen.keys.count;
	return NULL;
}

static struct tally_error *count_cpus(struct tally_machine *machine, enum literal literal,
				      double *count)
{
	AUTO_ARRAY cpuset cpus = { 0 };
	char present[SYSFS_VALUE_SIZE];

	if (literal == NUM_CPUS && sysfs_read(machine, present, SYSFS_CPUS "/present"))
		TRY(cpuset_parse(&cpus, present));
	else
		TRY(machine_read_online_cpus(machine, &cpus));
	*count = (double)cpus.count;
	return NULL;
}

static struct quantity slots_per_cycle(const struct tally_machine *machine)
{
	char value[SYSFS_VALUE_SIZE];
	uint64_t slots;

	if (sysfs_read(machine, value, SYSFS_PMUS "/%s/caps/slots", machine->pmus.items[0]->name) &&
	    parse_unsigned(value, strlen(value), &slots) && slots)
		return (struct quantity){ (double)slots };
	return (struct quantity){ .missing = "the PMU does not state #slots" };
}

static struct quantity simple_value(const struct literal_context *context, enum literal literal)
{
	const struct tally_machine *machine = context->machine;
	double hertz;

	switch (literal) {
	case SMT_ON:
		return (struct quantity){ smt_is_on(machine) };
	case CORE_WIDE:
		return (struct quantity){ context->system_wide || !smt_is_on(machine) };
	case HAS_PMEM:
		return (struct quantity){ !machine->snapshot &&
					  !access("/sys/firmware/acpi/tables/NFIT", F_OK) };
	case SLOTS:
		return slots_per_cycle(machine);
	default:
		hertz = machine->snapshot ? 0 : live_tsc_hertz();
		return (struct quantity){ hertz,
					  hertz > 0 ? NULL : "#system_tsc_freq is not known" };
	}
}

struct tally_error *literal_value(const struct literal_context *context, const char *name,
				  struct quantity *value)
{
	struct nearest nearest = nearest_to(name);

	*value = (struct quantity){ 0 };
	for (enum literal literal = 0; literal < COUNT_OF(names); literal++) {
		nearest_offer(&nearest, names[literal]);
		if (strcasecmp(name, names[literal]))
			continue;
		if (literal <= NUM_CORES)
			return count_parts(context->machine, literal, &value->number);
		if (literal <= NUM_CPUS_ONLINE)
			return count_cpus(context->machine, literal, &value->number);
		*value = simple_value(context, literal);
		return NULL;
	}
	return nearest_suggest(&nearest, error_input("unknown literal '#%s'", name),
			       "there are #smt_on, #core_wide, #num_cpus, #num_cpus_online, "
			       "#num_cores, #num_dies, #num_packages, #has_pmem, #slots and "
			       "#system_tsc_freq");
}
