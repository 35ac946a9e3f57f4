#include "trial/functions.h"

#include <string.h>

#include "base/escape.h"

struct tally_error *functions_add(struct function_counts *functions, const char *name,
				  uint64_t instructions)
{
	AUTO_TEXT struct text printable = { 0 };
	size_t number;

	escape_printable(&printable, name);
	TRY(text_check(&printable));
	TRY(intern_add(&functions->names, text_string(&printable), printable.length, &number));
	TRY(array_resize(&functions->instructions, functions->names.keys.count));
	functions->instructions.items[number] += instructions;
	return NULL;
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

struct tally_error *functions_compare(const struct function_counts *before,
				      const struct function_counts *after,
				      struct function_changes *changes)
{
	size_t other;

	for (size_t i = 0; i < after->instructions.count; i++) {
		const struct intern_key *name = &after->names.keys.items[i];
		struct function_change change = { name->bytes, 0, after->instructions.items[i] };

		if (intern_find(&before->names, name->bytes, name->length, &other))
			change.before = before->instructions.items[other];
		if (distance(&change))
			TRY(array_push(&changes->list, change));
	}
	for (size_t i = 0; i < before->instructions.count; i++) {
		const struct intern_key *name = &before->names.keys.items[i];
		struct function_change gone = { name->bytes, before->instructions.items[i], 0 };

		if (gone.before && !intern_find(&after->names, name->bytes, name->length, &other))
			TRY(array_push(&changes->list, gone));
	}
	changes->estimated = before->samples || after->samples;
	array_sort(&changes->list, largest_first);
	return NULL;
}

void functions_free(struct function_counts *functions)
{
	intern_free(&functions->names);
	array_free(&functions->instructions);
}
