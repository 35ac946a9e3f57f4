/* A PMU's format fields: which bits of which config word a term sets. */
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "machine/machine.h"
#include "machine/sysfs.h"

static bool parse_bit_range(const char *range, uint64_t *mask)
{
	const char *dash = strchr(range, '-');
	const char *high_text = dash ? dash + 1 : range;
	uint64_t low, high;

	if (!parse_digits(range, strcspn(range, "-"), 10, &low) ||
	    !parse_digits(high_text, strlen(high_text), 10, &high) || low > high || high > 63)
		return false;
	*mask |= UINT64_MAX >> (63 - (high - low)) << low;
	return true;
}

/* "config1:0-7,32-35" */
static bool parse_format(char *text, struct pmu_format *format)
{
	static const char *const words[CONFIG_WORDS] = { "config", "config1", "config2",
							 "config3" };
	const char *word = strsep(&text, ":");

	while (format->word < CONFIG_WORDS && strcasecmp(word, words[format->word]))
		format->word++;
	while (text)
		if (!parse_bit_range(strsep(&text, ","), &format->mask))
			return false;
	return format->word < CONFIG_WORDS && format->mask;
}

struct tally_error *pmu_load_formats(struct pmu *pmu)
{
	AUTO_LISTING struct listing listing = { 0 };
	char value[SYSFS_VALUE_SIZE];

	if (pmu->formats_loaded)
		return NULL;
	pmu->formats.count = 0;
	TRY(sysfs_list(pmu->machine, &listing, SYSFS_PMUS "/%s/format", pmu->name));
	array_for_each(name, &listing.names) {
		struct pmu_format format = { arena_strdup(&pmu->machine->arena, *name) };

		if (!format.name)
			return error_no_memory();
		/* A field that this release cannot place fails only the events that use it. */
		if (!sysfs_read(pmu->machine, value, SYSFS_PMUS "/%s/format/%s", pmu->name,
				*name) ||
		    !parse_format(value, &format))
			format = (struct pmu_format){ format.name };
		TRY(array_push(&pmu->formats, format));
	}
	pmu->formats_loaded = true;
	return NULL;
}

struct tally_error *pmu_find_format(struct pmu *pmu, const char *name,
				    const struct pmu_format **format)
{
	*format = NULL;
	TRY(pmu_load_formats(pmu));
	array_for_each(candidate, &pmu->formats) {
		if (strcasecmp(candidate->name, name))
			continue;
		if (!candidate->mask)
			return error_with_remedy(
				error_input("cannot understand %s/format/%s", pmu->name, name),
				"it should read like config:0-7; set the bits with config= "
				"instead");
		*format = candidate;
		break;
	}
	return NULL;
}

uint64_t pmu_format_largest(const struct pmu_format *format)
{
	return pmu_format_extract(format, UINT64_MAX);
}

uint64_t pmu_format_deposit(const struct pmu_format *format, uint64_t value)
{
	uint64_t word = 0;

	for (uint64_t left = format->mask; left; left &= left - 1, value >>= 1)
		if (value & 1)
			word |= left & -left;
	return word;
}

uint64_t pmu_format_extract(const struct pmu_format *format, uint64_t word)
{
	uint64_t value = 0, bit = 1;

	for (uint64_t left = format->mask; left; left &= left - 1, bit <<= 1)
		if (word & left & -left)
			value |= bit;
	return value;
}
