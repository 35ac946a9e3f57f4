#include "profile/function_counts.h"

#include <string.h>

#include "base/escape.h"

struct tally_error *function_counts_append(struct function_counts *functions, const char *name,
					   uint64_t count)
{
	AUTO_TEXT struct text printable = { 0 };

	escape_printable(&printable, name);
	TRY(text_check(&printable));
	name = arena_strdup(&functions->names, text_string(&printable));
	if (!name)
		return error_no_memory();
	return array_push(&functions->list, (struct function_count){ name, count });
}

static int by_name(const void *left, const void *right)
{
	const struct function_count *a = left, *b = right;

	return strcmp(a->name, b->name);
}

void function_counts_settle(struct function_counts *functions)
{
	struct function_count *list = functions->list.items;
	size_t kept = 0;

	array_sort(&functions->list, by_name);
	array_for_each(function, &functions->list) {
		if (kept && !by_name(&list[kept - 1], function))
			list[kept - 1].count += function->count;
		else
			list[kept++] = *function;
	}
	functions->list.count = kept;
}

static uint64_t distance(const struct function_change *change)
{
	return MAX(change->before, change->after) - MIN(change->before, change->after);
}

static int largest_first(const void *left, const void *right)
{
	const struct function_change *a = left, *b = right;

	return COMPARE(distance(b), distance(a)) ?: strcmp(a->name, b->name);
}

struct tally_error *function_counts_compare(const struct function_counts *before,
					    const struct function_counts *after,
					    struct function_changes *changes)
{
	const struct function_count *old = before->list.items, *new = after->list.items;

	for (size_t i = 0, j = 0; i < before->list.count || j < after->list.count;) {
		int order = i == before->list.count  ? 1
			    : j == after->list.count ? -1
						     : by_name(&old[i], &new[j]);
		struct function_change change = { order < 0 ? old[i].name : new[j].name };

		if (order <= 0)
			change.before = old[i++].count;
		if (order >= 0)
			change.after = new[j++].count;
		if (distance(&change))
			TRY(array_push(&changes->list, change));
	}
	changes->estimated = before->samples || after->samples;
	array_sort(&changes->list, largest_first);
	return NULL;
}

void function_counts_free(struct function_counts *functions)
{
	array_free(&functions->list);
	arena_free(&functions->names);
	functions->samples = 0;
}
