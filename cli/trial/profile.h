/* The two ways to find each function's instructions. */
#pragma once

#include "profile/order.h"
#include "sample/sampler.h"
#include "soft/soft.h"
#include "symbol/symbol.h"
#include "trial/functions.h"
#include "trial/streams.h"

/* Where the instructions of one command's run go. */
struct profile_target {
	struct function_counts *functions;
	const char *program; /* its argv[0] */
};

/*
 * Under the symbol's name, or without one under the file's. The program's own file is "[program]",
 * since two builds of it seldom have one name.
 */
MUST_CHECK struct tally_error *add_code(struct profile_target target, const struct symbol *symbol,
					const char *path, uint64_t instructions);

/* `pmu` was opened with `profile`, and its command has ended. */
MUST_CHECK struct tally_error *add_exact_profile(struct profile_target target,
						 struct soft_pmu *pmu);

/* Estimates from samples of the hardware's counter. The caller sets the first two members. */
struct sampled_profile {
	struct profile_target target;
	struct streams *streams;
	struct tally_events *events;
	struct sampler *sampler;
	struct symbolizer *symbolizer;
	struct tracker *tracker;
	struct order order;
};

/* Forks the command, held; sampler_start() lets it go. */
MUST_CHECK struct tally_error *sampled_profile_open(struct sampled_profile *profile,
						    struct tally_machine *machine,
						    char *const argv[]);

/* Takes samples until the command has ended. */
MUST_CHECK struct tally_error *sampled_profile_follow(struct sampled_profile *profile);
void sampled_profile_close(struct sampled_profile *profile);
