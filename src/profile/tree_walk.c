#include "profile/tree_walk.h"

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node)
{
	if (tree->nodes.items[node].first_child)
		return tree->nodes.items[node].first_child;
	while (node && !tree->nodes.items[node].next_sibling)
		node = tree->nodes.items[node].parent;
	return tree->nodes.items[node].next_sibling;
}

static int compare_endings(const void *left, const void *right, void *nodes)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct call_node *node = nodes;

	return COMPARE(node[b].ending.period, node[a].ending.period) ?: COMPARE(a, b);
}

struct tally_error *call_tree_endings(const struct call_tree *tree, double least_period,
				      node_list *ends)
{
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		if (tree->nodes.items[node].ending.samples &&
		    (double)tree->nodes.items[node].ending.period >= least_period)
			TRY(array_push(ends, node));
	if (ends->count)
		qsort_r(ends->items, ends->count, sizeof(*ends->items), compare_endings,
			tree->nodes.items);
	return NULL;
}

/* `called_so` counts the siblings with each bare label, and is all zeroes before and after. */
static void label_siblings(const struct call_node *nodes, uint32_t first,
			   const struct profile_frame *frames, uint32_t *called_so,
			   const char **labels)
{
	for (uint32_t node = first; node; node = nodes[node].next_sibling)
		called_so[frames[nodes[node].frame].same_bare_label]++;
	for (uint32_t node = first; node; node = nodes[node].next_sibling) {
		const struct profile_frame *frame = &frames[nodes[node].frame];

		labels[node] =
			called_so[frame->same_bare_label] > 1 ? frame->label : frame->bare_label;
	}
	for (uint32_t node = first; node; node = nodes[node].next_sibling)
		called_so[frames[nodes[node].frame].same_bare_label] = 0;
}

struct tally_error *call_tree_shortest_labels(const struct call_tree *tree,
					      const struct profile *profile, string_list *labels)
{
	AUTO_ARRAY ARRAY(uint32_t) called_so = { 0 };

	TRY(array_resize(&called_so, profile->frames.frames.count));
	TRY(array_resize(labels, tree->nodes.count));
	array_for_each(parent, &tree->nodes)
		label_siblings(tree->nodes.items, parent->first_child, profile->frames.frames.items,
			       called_so.items, labels->items);
	return NULL;
}
