/* What is mapped where in one address space. All zeroes is an empty one. */
#pragma once

#include "base/error.h"

struct mapping {
	uint64_t start, end;
	uint64_t position; /* of `start`, in the object */
	struct dso *dso;
};

struct space {
	void *tree;
};

/* Adds a mapping in place of whatever it overlaps. With a NULL `dso`, that is only removed. */
MUST_CHECK struct tally_error *space_map(struct space *space, struct mapping mapping);

/* NULL where nothing is mapped. Valid until the space changes. */
const struct mapping *space_find(const struct space *space, uint64_t address);

/* Adds all the mappings of `from`. */
MUST_CHECK struct tally_error *space_copy(struct space *space, const struct space *from);

void space_free(struct space *space);
