#include "profile/call_tree.h"

/* The tree grows a level at a time, so that paths under a light node are dropped at once. */
struct level {
	struct intern keys; /* parent and frame */
	call_tree nodes;
	ARRAY(uint32_t) kept_as; /* a node's number in the tree, or 0 */
};

static void level_free(struct level *level)
{
	intern_free(&level->keys);
	array_free(&level->nodes);
	array_free(&level->kept_as);
}

/* Moves each path on by a frame, to a node of `level`; or ends it, and drops it. */
static struct tally_error *step_paths(call_tree *tree, const struct profile *profile,
				      call_paths *paths, bool by_label, struct level *level)
{
	size_t live = 0, number;

	array_for_each(path, paths) {
		struct stack stack = profile_stack(profile, path->stack);

		if (!path->length--) {
			weight_add(&tree->items[path->node].ending, stack.weight);
			continue;
		}

		const struct frame *frame = profile_frame(profile, stack.frames[path->first]);
		uint32_t key[] = { path->node,
				   by_label ? frame->same_label : frame->same_function };

		TRY(intern_add(&level->keys, key, sizeof(key), &number));
		if (number == level->nodes.count)
			TRY(array_push(&level->nodes,
				       (struct call_node){ .parent = key[0], .frame = key[1] }));
		weight_add(&level->nodes.items[number].total, stack.weight);
		path->first += path->inwards ? -1 : 1;
		path->node = (uint32_t)number;
		paths->items[live++] = *path;
	}
	paths->count = live;
	return NULL;
}

static int compare_lighter_first(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	if (a->total.period != b->total.period)
		return COMPARE(a->total.period, b->total.period);
	return COMPARE(b->next_sibling, a->next_sibling);
}

/* Each node goes to the front of its siblings, so the heaviest is added last. */
static struct tally_error *keep_heavy_nodes(call_tree *tree, struct level *level, double least)
{
	TRY(array_resize(&level->kept_as, level->nodes.count));
	for (size_t i = 0; i < level->nodes.count; i++)
		level->nodes.items[i].next_sibling = (uint32_t)i; /* to survive the sort */
	array_sort(&level->nodes, compare_lighter_first);
	array_for_each(node, &level->nodes) {
		if ((double)node->total.period < least)
			continue;
		level->kept_as.items[node->next_sibling] = (uint32_t)tree->count;
		node->next_sibling = tree->items[node->parent].first_child;
		tree->items[node->parent].first_child = (uint32_t)tree->count;
		TRY(array_push(tree, *node));
	}
	return NULL;
}

struct tally_error *call_tree_build(call_tree *tree, const struct profile *profile,
				    call_paths *paths, struct tree_shape shape)
{
	tree->count = 0;
	TRY(array_resize(tree, 1));
	array_for_each(path, paths)
		weight_add(&tree->items[0].total, profile->weights.items[path->stack]);
	while (paths->count) {
		CLEANUP(level_free) struct level level = { 0 };
		size_t live = 0;

		TRY(step_paths(tree, profile, paths, shape.by_label, &level));
		TRY(keep_heavy_nodes(tree, &level, shape.least_period));
		for (size_t i = 0; i < paths->count && level.kept_as.items; i++) {
			paths->items[i].node = level.kept_as.items[paths->items[i].node];
			if (paths->items[i].node)
				paths->items[live++] = paths->items[i];
		}
		paths->count = live;
	}
	return NULL;
}

struct tally_error *call_paths_of_event(call_paths *paths, const struct profile *profile,
					size_t event)
{
	for (uint32_t number = 0; number < profile->weights.count; number++) {
		struct stack stack = profile_stack(profile, number);
		uint32_t depth = (uint32_t)stack.depth;

		if (stack.origin->event == event)
			TRY(array_push(paths,
				       (struct call_path){ number, depth, depth + 1, true }));
	}
	return NULL;
}

struct gathering {
	row_paths *paths;
	struct hot_table *table;
	double least_percent;
	bool inwards;
};

/* Gives the row of `frame` the stack's frames from the `skipped`th on, if it has none of it yet. */
static struct tally_error *offer_path(const struct gathering *gathering, uint32_t number,
				      const struct stack *stack, uint32_t frame, uint32_t skipped)
{
	uint32_t length = (uint32_t)stack->depth - skipped;
	size_t row;

	TRY(hot_table_row_of(gathering->table, stack, frame, &row));

	call_paths *paths = &gathering->paths->items[row];

	if ((paths->count && array_last(paths)->stack == number) ||
	    hot_row_percent(gathering->table, &gathering->table->rows.items[row]) <
		    gathering->least_percent)
		return NULL;
	return array_push(paths,
			  (struct call_path){ number, gathering->inwards ? length - 1 : skipped,
					      length, gathering->inwards });
}

struct tally_error *row_paths_gather(row_paths *paths, struct hot_table *table,
				     double least_percent, bool inwards)
{
	const struct gathering gathering = { paths, table, least_percent, inwards };

	TRY(array_resize(paths, table->rows.count));
	for (uint32_t number = 0; number < table->profile->weights.count && paths->items;
	     number++) {
		struct stack stack = profile_stack(table->profile, number);

		TRY(offer_path(&gathering, number, &stack, stack.origin->own, 0));
		for (uint32_t i = 0; i < stack.depth && table->with_callers; i++)
			TRY(offer_path(&gathering, number, &stack,
				       stack.frames[inwards ? stack.depth - 1 - i : i], i));
	}
	return NULL;
}

void row_paths_free(row_paths *paths)
{
	array_for_each(row, paths)
		array_free(row);
	array_free(paths);
}
