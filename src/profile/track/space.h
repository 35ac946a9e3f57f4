/* What is mapped where in one address space. All zeroes is an empty one. */
#pragma once

#include "base/error.h"

struct mapping {
	uint64_t start, end;
	uint64_t position; /* of `start`, in the object */
	struct dso *dso;
};

struct space {
	struct space_node *root;
};

/* Adds a mapping in place of whatever it overlaps. With a NULL `dso`, that is only removed. */
MUST_CHECK struct tally_error *space_map(struct space *space, struct mapping mapping);

/* NULL where nothing is mapped. Valid until the space changes. */
const struct mapping *space_find(const struct space *space, uint64_t address);

/* The first mapping that starts above `address`, or NULL. */
const struct mapping *space_above(const struct space *space, uint64_t address);

/* A copy that takes no time or room. Either may then change, at a cost of a few nodes. */
struct space space_share(const struct space *space);

void space_free(struct space *space);
