/*
 * A unit's fetches and accesses as a list of checks, for an architecture to make a routine of. A
 * check finds its bytes in one line, in the way of its hint, and sets that line's time of use; or
 * else it calls for help. Together they leave the caches as memory_run_steps() would.
 */
#pragma once

#include "model/model.h"

enum check_help {
	HELP_FETCH, /* the one for the code cache */
	HELP_ACCESS,
	HELP_HINT, /* it and those before are given the check's address */
	HELP_GROUP,
	HELP_COMPOUND,
	HELP_COUNT,
};

struct check {
	struct access place;
	enum check_help help;
	bool always_fails;
	uint32_t argument;
	bool shares_time; /* with the data checks just before, none of which can be for a rival line
			   */
};

enum {
	CHECK_LIMIT = UNIT_ACCESS_LIMIT + UNIT_STEP_LIMIT,

	GROUP_LIMIT = 30, /* accesses that one check stands for */

	/* The most that help takes from model.next_use on, unless its check always fails. */
	TIMES_FOR_HELP = 4 * GROUP_LIMIT,
};

struct check_list {
	size_t count;
	struct check items[CHECK_LIMIT];
};

void checks_list(struct check_list *checks, const struct model_options *options,
		 const struct unit *unit);

typedef void check_helper(struct model *model, const uint64_t *entry, uint32_t argument,
			  uint64_t address);

check_helper *check_helper_for(const struct model_options *options, enum check_help help);
