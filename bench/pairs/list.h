/* Circular lists, laid out in memory as the caller chooses. */
#pragma once

#include "pairs.h"

struct node {
	const struct node *next;
	uint64_t value;
};

/* The first of `count` nodes, `pitch` bytes apart. The values rise from 0 along the list. */
const struct node *list_make(void *memory, size_t count, size_t pitch, bool shuffled);

uint64_t list_sum(const struct node *node, size_t steps);
