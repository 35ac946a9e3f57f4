/* What the formats ask of a finished call tree. */
#pragma once

#include "profile/call_tree.h"

typedef ARRAY(uint32_t) node_list;

/* The node after this one, depth first; 0 at the end. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node);

/* Adds the nodes at which paths of at least `least_period` end, heaviest first. */
MUST_CHECK struct tally_error *call_tree_endings(const struct call_tree *tree, double least_period,
						 node_list *ends);

/*
 * Sets a label for each node of a tree that was built by label. Scripts match on names, so one is
 * made longer only where two stacks would otherwise read the same.
 */
MUST_CHECK struct tally_error *call_tree_shortest_labels(const struct call_tree *tree,
							 const struct profile *profile,
							 string_list *labels);
