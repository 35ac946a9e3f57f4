/* The events that a PMU names in sysfs. */
#include <errno.h>
#include <string.h>

#include "base/number.h"
#include "machine/machine.h"
#include "machine/sysfs.h"

/* The length of `name`, lowered into `key`; 0 if it is too long to be a file's name. */
static size_t lower_case(const char *name, char key[PMU_NAME_LIMIT])
{
	size_t length = strnlen(name, PMU_NAME_LIMIT);

	if (length == PMU_NAME_LIMIT)
		return 0;
	for (size_t i = 0; i < length; i++)
		key[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
	return length;
}

static bool is_attribute_file(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && (!strcmp(dot, ".scale") || !strcmp(dot, ".unit") ||
		       !strcmp(dot, ".snapshot") || !strcmp(dot, ".per-pkg"));
}

struct tally_error *pmu_add_alias(struct pmu *pmu, const struct pmu_alias *alias)
{
	char key[PMU_NAME_LIMIT];
	size_t length = lower_case(alias->name, key), number;

	if (!length)
		return NULL;
	TRY(array_reserve(&pmu->aliases, pmu->aliases.count + 1));
	TRY(intern_add(&pmu->alias_names, key, length, &number));
	return number < pmu->aliases.count ? NULL : array_push(&pmu->aliases, *alias);
}

struct tally_error *pmu_list_aliases(struct pmu *pmu)
{
	AUTO_LISTING struct listing listing = { 0 };

	if (pmu->aliases_listed)
		return NULL;
	TRY(sysfs_list(pmu->machine, &listing, SYSFS_PMUS "/%s/events", pmu->name));
	array_for_each(name, &listing.names) {
		if (is_attribute_file(*name))
			continue;

		struct pmu_alias alias = { arena_strdup(&pmu->machine->arena, *name), .unit = "",
					   .scale = 1 };

		TRY(alias.name ? pmu_add_alias(pmu, &alias) : error_no_memory());
	}
	pmu->aliases_listed = true;
	return NULL;
}

static bool read_attribute(const struct pmu *pmu, const struct pmu_alias *alias, const char *suffix,
			   char value[SYSFS_VALUE_SIZE])
{
	return sysfs_read(pmu->machine, value, SYSFS_PMUS "/%s/events/%s%s", pmu->name, alias->name,
			  suffix);
}

static struct tally_error *read_alias(struct pmu *pmu, struct pmu_alias *alias)
{
	char value[SYSFS_VALUE_SIZE];

	alias->snapshot = read_attribute(pmu, alias, ".snapshot", value);
	if (read_attribute(pmu, alias, ".scale", value) && !parse_real(value, &alias->scale, NULL))
		return error_input("the scale of %s/%s/ is '%s', not a number", pmu->name,
				   alias->name, value);
	read_attribute(pmu, alias, ".unit", value);

	const char *unit = arena_strdup(&pmu->machine->arena, value);

	if (!unit)
		return error_no_memory();
	alias->unit = unit;
	if (!read_attribute(pmu, alias, "", value))
		return error_input_errno(errno, "cannot read the event %s/%s/", pmu->name,
					 alias->name);
	alias->terms = arena_strdup(&pmu->machine->arena, value);
	return alias->terms ? NULL : error_no_memory();
}

struct tally_error *pmu_find_alias(struct pmu *pmu, const char *name,
				   const struct pmu_alias **alias)
{
	char key[PMU_NAME_LIMIT];
	size_t length = lower_case(name, key), number;

	*alias = NULL;
	TRY(pmu_list_aliases(pmu));
	if (!intern_find(&pmu->alias_names, key, length, &number))
		return NULL;
	if (!pmu->aliases.items[number].terms)
		TRY(read_alias(pmu, &pmu->aliases.items[number]));
	*alias = &pmu->aliases.items[number];
	return NULL;
}

bool pmu_has_alias(struct pmu *pmu, const char *name)
{
	const struct pmu_alias *alias;

	return !error_discard(pmu_find_alias(pmu, name, &alias)) && alias;
}
