#include "sample/ring_budget.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/file.h"

enum {
	USUAL_RING = 512 << 10, /* what perf_event_mlock_kb lets anyone have, by default */
	LARGE_RING = 4 << 20,   /* for large or frequent samples */
	DEFAULT_TOTAL_LIMIT = 256 << 20,
	SAMPLE_ALLOWANCE = 2048, /* for all of a sample but its copy of the stack */
};

static size_t power_of_two_ring(size_t wanted)
{
	size_t size = (size_t)getpagesize();

	while (size < wanted)
		size *= 2;
	return size;
}

static size_t smallest_ring(const struct sample_plan *plan)
{
	size_t stack = 0;

	array_for_each(sampled, &plan->events)
		stack = MAX(stack, sampled->attr.perf.sample_stack_user);
	return power_of_two_ring(stack + SAMPLE_ALLOWANCE);
}

/* A reader that a busy machine holds up for a second should lose nothing. */
static size_t default_ring(const struct channels *channels)
{
	size_t size = USUAL_RING;

	array_for_each(sampled, &channels->plan->events) {
		const struct perf_event_attr *attr = &sampled->attr.perf;

		if (!attr->freq || attr->sample_freq > DEFAULT_FREQUENCY ||
		    attr->sample_stack_user || attr->branch_sample_type)
			size = LARGE_RING;
	}
	while (size > USUAL_RING && size * channels->rings.count > DEFAULT_TOTAL_LIMIT)
		size /= 2;
	return size;
}

/* All or none, since the rings draw on one allowance. Returns 0 or an errno. */
static int map_all(struct channels *channels, size_t size)
{
	int code = 0;

	array_for_each(cpu, &channels->rings)
		code = code ?: ring_map(&cpu->ring, cpu->fd, size);
	if (code)
		array_for_each(cpu, &channels->rings)
			ring_unmap(&cpu->ring);
	return code;
}

static void describe_limits(char *text, size_t size)
{
	struct rlimit limit = { 0 };
	char allowance[32];

	getrlimit(RLIMIT_MEMLOCK, &limit); /* fails only for an unknown resource */
	if (file_read_value("/proc/sys/kernel/perf_event_mlock_kb", allowance, sizeof(allowance)))
		snprintf(allowance, sizeof(allowance), "unknown");
	snprintf(text, size,
		 "the limit on locked memory (ulimit -l is %llu, kernel.perf_event_mlock_kb is %s)",
		 (unsigned long long)limit.rlim_cur >> 10, allowance);
}

struct tally_error *rings_map_within_budget(struct channels *channels, size_t size)
{
	size_t least = smallest_ring(channels->plan);
	size_t wanted = MAX(least, power_of_two_ring(size ?: default_ring(channels)));
	size_t expected = size ? wanted : USUAL_RING;
	char limits[160] = "the free memory";
	int code = map_all(channels, wanted);

	for (size = wanted; (code == EPERM || code == ENOMEM) && size > least;) {
		if (code == EPERM)
			describe_limits(limits, sizeof(limits));
		size /= 2;
		code = map_all(channels, size);
	}
	if (code == EPERM) {
		describe_limits(limits, sizeof(limits));
		return error_with_remedy(
			error_new(TALLY_ERROR_PERMISSION, "no sample buffer fits %s", limits),
			"raise either, or end this user's other recordings, which share them");
	}
	if (code)
		return error_system(code, "cannot map a sample buffer");
	if (size >= expected)
		return NULL;
	return events_warn(channels->plan->list, "each CPU's buffer shrank to %zu KiB to fit %s",
			   size >> 10, limits);
}
