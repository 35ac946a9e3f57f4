/* Finding the counter for a piece of code. All processes share the sites, without a lock. */
#include "soft/x86_64/code_map.h"
#include "soft/x86_64/counters.h"

enum {
	WAYS = 4,
	SPARE_SITES = 256,
};

#define EVENT(name) (1U << SOFT_##name)
#define TAKEN_BRANCH (EVENT(BRANCHES) | EVENT(TAKEN_BRANCHES))

static unsigned events_of(struct step step)
{
	static const unsigned by_branch[] = {
		[PERF_BR_COND] = EVENT(BRANCHES) | EVENT(CONDITIONAL_BRANCHES),
		[PERF_BR_UNCOND] = TAKEN_BRANCH,
		[PERF_BR_IND] = TAKEN_BRANCH | EVENT(INDIRECT_BRANCHES),
		[PERF_BR_CALL] = TAKEN_BRANCH | EVENT(CALLS),
		[PERF_BR_IND_CALL] = TAKEN_BRANCH | EVENT(CALLS) | EVENT(INDIRECT_BRANCHES),
		[PERF_BR_RET] = TAKEN_BRANCH | EVENT(RETURNS),
	};

	return EVENT(INSTRUCTIONS) | by_branch[step.branch] | (step.loads ? EVENT(LOADS) : 0) |
	       (step.stores ? EVENT(STORES) : 0);
}

bool step_counts_as(struct step step, enum soft_event event)
{
	return events_of(step) >> event & 1;
}

/* False if it adds nothing. */
static bool add_step(struct site_key *key, struct step step)
{
	unsigned events = events_of(step) & process.settings.events;

	for (unsigned rest = events; rest; rest &= rest - 1)
		key->events[__builtin_ctz(rest)]++;
	return events;
}

bool counters_are_crowded(void)
{
	return process.view.shared->site_count + SPARE_SITES > process.view.sizes.site_limit;
}

static uint32_t add_site(_Atomic uint32_t *bucket, const struct site_key *key)
{
	struct session_view *view = &process.view;
	uint32_t site = view->shared->site_count++, next = *bucket;

	if (site >= view->sizes.site_limit) {
		view->shared->obstacles[OBSTACLE_RESOURCES]++;
		return 0;
	}
	view->sites[site].key = *key;
	do
		view->sites[site].next = next;
	while (!atomic_compare_exchange_weak(bucket, &next, site));
	return site;
}

/* Two processes may add the same site at once, which does no harm. */
static uint32_t site_for(const struct site_key *key)
{
	struct session_view *view = &process.view;
	uint64_t words[sizeof(*key) / sizeof(uint64_t)], hash = 0;

	memcpy(words, key, sizeof(words));
	for (size_t i = 0; i < COUNT_OF(words); i++)
		hash = (hash ^ words[i] ^ hash >> 32) * HASH_MULTIPLIER;

	_Atomic uint32_t *bucket = &view->site_buckets[hash >> 40 & (view->sizes.site_limit - 1)];

	for (uint32_t site = *bucket; site; site = view->sites[site].next) {
		uint64_t other[COUNT_OF(words)], difference = 0;

		memcpy(other, &view->sites[site].key, sizeof(other));
		for (size_t i = 0; i < COUNT_OF(words); i++)
			difference |= words[i] ^ other[i];
		if (!difference)
			return site;
	}
	return add_site(bucket, key);
}

uint32_t counters_block_site(const struct block *block, const struct step *steps)
{
	struct site_key key = { 0 };
	bool profile = process.settings.profile, counts = false;

	for (size_t i = 0; i < block->step_count; i++) {
		counts |= add_step(&key, counted_step(block, steps[i]));
		if (profile)
			key.starts |= UINT64_C(1) << steps[i].offset;
	}
	if (counters_are_crowded() && block->step_count == 1)
		return counts ? site_for(&key) : 0;
	if (profile) {
		const struct region *region = code_map_find(block->pc);

		key.file = region->file;
		key.offset = region->offset + (block->pc - region->start);
	} else {
		key.way = (uint8_t)((uintptr_t)block / sizeof(*block) % WAYS);
	}
	return counts ? site_for(&key) : 0;
}

uint32_t counters_taken_site(uint32_t block_number)
{
	return site_for(&(struct site_key){ .events[SOFT_TAKEN_BRANCHES] = 1,
					    .way = (uint8_t)(block_number % WAYS) });
}

void counters_adjust_step(struct thread *thread, uint32_t block_site, struct step step, int change)
{
	const struct site_key *whole = &process.view.sites[block_site].key;
	struct site_key key = { .starts = whole->starts != 0 };

	if (whole->file && !counters_are_crowded()) {
		key.file = whole->file;
		key.offset = whole->offset + step.offset;
	}
	if (add_step(&key, step))
		counters_of(thread).bases[site_for(&key)] += change;
}
