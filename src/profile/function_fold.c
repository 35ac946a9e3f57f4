#include "profile/function_fold.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "soft/host/profile.h"

static struct tally_error *append_code(struct function_counts *functions, const char *program,
				       const struct code_point *point, uint64_t count)
{
	const char *file = point_dso_name(point);
	char unnamed[NAME_MAX + sizeof("[]")];

	if (point->symbol)
		return function_counts_append(functions, point->symbol->name, count);
	snprintf(unnamed, sizeof(unnamed), "[%s]",
		 strcmp(file, basename(program)) ? file : "program");
	return function_counts_append(functions, file[0] == '[' ? file : unnamed, count);
}

static struct tally_error *take_stacks(struct function_counts *functions, const char *program,
				       const struct profile *profile)
{
	for (size_t i = 0; i < profile->weights.count; i++) {
		struct stack stack = profile_stack(profile, i);

		TRY(append_code(functions, program,
				profile_frame(profile, stack.origin->own)->point,
				stack.weight.period));
	}
	function_counts_settle(functions);
	return NULL;
}

struct tally_error *function_counts_exact(struct function_counts *functions, const char *program,
					  struct soft_pmu *pmu, enum soft_event event)
{
	AUTO_FEED struct feed feed = { 0 };
	CLEANUP(profile_free) struct profile profile = FUNCTION_PROFILE;
	const struct soft_profile_entry *entries;
	size_t count;

	TRY(soft_pmu_read_profile(pmu, event, &entries, &count));
	TRY(feed_open_exact(&feed, NULL, entries, count));
	TRY(profile_fold(&profile, &feed));
	TRY(take_stacks(functions, program, &profile));
	/* Rounding can take back a little more than a function was given. */
	array_for_each(function, &functions->list)
		function->count = (uint64_t)MAX((int64_t)function->count, 0);
	return NULL;
}

struct tally_error *function_counts_estimate(struct function_counts *functions, const char *program,
					     const struct profile *profile, uint64_t total)
{
	struct weight sampled = { 0 };

	array_for_each(event, &profile->events)
		weight_add(&sampled, *event);
	functions->samples = MAX(sampled.samples, 1);
	if (!sampled.period) /* too short a run: it stands as one sample, with no name */
		return function_counts_append(functions, "[unknown]", total);

	double scale = MAX((double)total / (double)sampled.period, 1);

	TRY(take_stacks(functions, program, profile));
	array_for_each(function, &functions->list)
		function->count = (uint64_t)((double)function->count * scale);
	return NULL;
}
