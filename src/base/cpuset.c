#include "base/cpuset.h"

#include <string.h>

#include "base/number.h"

/* The index of the first CPU that is not below `cpu`. */
static size_t lower_bound(const cpuset *set, int cpu)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (set->items[middle] < cpu)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool cpuset_has(const cpuset *set, int cpu)
{
	size_t at = lower_bound(set, cpu);

	return at < set->count && set->items[at] == cpu;
}

struct tally_error *cpuset_add(cpuset *set, int cpu)
{
	size_t at = lower_bound(set, cpu);

	if (at < set->count && set->items[at] == cpu)
		return NULL;
	TRY(array_push(set, cpu));
	memmove(&set->items[at + 1], &set->items[at], (set->count - 1 - at) * sizeof(cpu));
	set->items[at] = cpu;
	return NULL;
}

static bool parse_range(const char *text, size_t length, uint64_t *first, uint64_t *last)
{
	const char *dash = memchr(text, '-', length);
	size_t first_length = dash ? (size_t)(dash - text) : length;

	if (!parse_digits(text, first_length, 10, first))
		return false;
	*last = *first;
	if (dash && !parse_digits(dash + 1, length - first_length - 1, 10, last))
		return false;
	return *first <= *last && *last < CPU_LIMIT;
}

struct tally_error *cpuset_parse(cpuset *set, const char *list)
{
	static const char separators[] = ", \t\r\n";

	for (const char *at = list; *(at += strspn(at, separators));) {
		size_t length = strcspn(at, separators);
		uint64_t first, last;

		if (!parse_range(at, length, &first, &last))
			return error_with_remedy(error_input("'%s' is not a list of CPUs", list),
						 "write it like 0-3,8, with numbers below %d",
						 CPU_LIMIT);
		for (uint64_t cpu = first; cpu <= last; cpu++)
			TRY(cpuset_add(set, (int)cpu));
		at += length;
	}
	return NULL;
}

void cpuset_format(const cpuset *set, struct text *out)
{
	for (size_t first = 0, last = 0; first < set->count; first = ++last) {
		while (last + 1 < set->count && set->items[last + 1] == set->items[last] + 1)
			last++;
		text_printf(out, "%s%d", first ? "," : "", set->items[first]);
		if (last > first)
			text_printf(out, "-%d", set->items[last]);
	}
}
