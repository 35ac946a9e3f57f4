#include "profile/space.h"

#include <search.h>

/* Mappings in a tree never overlap, so a search for a range finds any one that overlaps it. */
static int compare_ranges(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return (a->start >= b->end) - (b->start >= a->end);
}

static struct mapping *find_overlap(const struct space *space, const struct mapping *range)
{
	struct mapping **node = tfind(range, &space->tree, compare_ranges);

	return node ? *node : NULL;
}

static struct tally_error *insert(struct space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end || !mapping.dso)
		return NULL;

	struct mapping *copy = malloc(sizeof(*copy));

	if (!copy)
		return error_no_memory();
	*copy = mapping;
	if (tsearch(copy, &space->tree, compare_ranges))
		return NULL;
	free(copy);
	return error_no_memory();
}

struct tally_error *space_map(struct space *space, struct mapping mapping)
{
	struct mapping *old;

	if (mapping.start >= mapping.end)
		return NULL;
	while ((old = find_overlap(space, &mapping))) {
		struct mapping below = *old, above = *old;

		tdelete(old, &space->tree, compare_ranges);
		free(old);
		below.end = mapping.start;
		above.position += mapping.end - above.start;
		above.start = mapping.end;
		TRY(insert(space, below));
		TRY(insert(space, above));
	}
	return insert(space, mapping);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	if (address == UINT64_MAX)
		return NULL;
	return find_overlap(space, &(struct mapping){ .start = address, .end = address + 1 });
}

struct copying {
	struct space *space;
	struct tally_error *error;
};

static void copy_node(const void *node, VISIT visit, void *context)
{
	struct copying *copying = context;

	if ((visit == postorder || visit == leaf) && !copying->error)
		copying->error = space_map(copying->space, **(struct mapping *const *)node);
}

struct tally_error *space_copy(struct space *space, const struct space *from)
{
	struct copying copying = { space, NULL };

	twalk_r(from->tree, copy_node, &copying);
	return copying.error;
}

void space_free(struct space *space)
{
	tdestroy(space->tree, free);
	space->tree = NULL;
}
