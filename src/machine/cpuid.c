/* The CPU's model, spelled as vendor tables and perf's PERF_CPUID spell it. */
#include "machine/machine.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static const char *live_cpuid(struct tally_machine *machine)
{
	unsigned vendor[3], signature, unused;

	if (!__get_cpuid(0, &unused, &vendor[0], &vendor[2], &vendor[1]) ||
	    !__get_cpuid(1, &signature, &unused, &unused, &unused))
		return "";

	unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;

	if (family >= 6)
		model |= (signature >> 16 & 0xf) << 4;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	return arena_printf(&machine->arena, "%.12s-%u-%X-%X", (const char *)vendor, family, model,
			    signature & 0xf);
}

#elif defined(__powerpc__)

static const char *live_cpuid(struct tally_machine *machine)
{
	unsigned long version;

	__asm__("mfpvr %0" : "=r"(version)); /* the kernel emulates it for user space */
	return arena_printf(&machine->arena, "0x%08lx", version);
}

#else
#include "machine/sysfs.h"

static const char *live_cpuid(struct tally_machine *machine)
{
	char midr[SYSFS_VALUE_SIZE];

	if (!sysfs_read(machine, midr, SYSFS_CPUS "/cpu0/regs/identification/midr_el1"))
		return "";
	return arena_strdup(&machine->arena, midr);
}
#endif

struct tally_error *machine_cpuid(struct tally_machine *machine, const char **cpuid)
{
	if (!machine->cpuid)
		machine->cpuid = machine->snapshot ? machine->snapshot->cpuid : live_cpuid(machine);
	*cpuid = machine->cpuid;
	return *cpuid ? NULL : error_no_memory();
}
