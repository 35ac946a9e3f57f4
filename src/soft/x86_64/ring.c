/*
 * Translated code stores only its block's number in ring_from, and for an indirect branch the
 * target in ring_to. A resolved entry has the branch's type above its address instead.
 */
#include "soft/x86_64/ring.h"

#include "soft/x86_64/cache.h"
#include "soft/x86_64/run.h"

enum {
	TYPE_SHIFT = 56,
	SHALLOW_SIZE = 256,
	/* Below these periods, stepping through a sample's branches costs more than the ring. */
	SHORT_BRANCH_PERIOD = 4000,
	SHORT_PERIOD = 20000,
};

static size_t ring_size(void)
{
	return process.settings.snapshot_depth < SHALLOW_SIZE ? SHALLOW_SIZE : RING_SIZE;
}

struct ring_shape ring_shape(void)
{
	return ring_size() == SHALLOW_SIZE ? (struct ring_shape){ true, 1, 3 }
					   : (struct ring_shape){ false, sizeof(uint64_t), 0 };
}

static bool samples_often(const struct session_sampler *sampler)
{
	bool frequent = sampler->event == SOFT_INSTRUCTIONS || sampler->event >= SOFT_LOADS;

	return sampler->period && sampler->period < (frequent ? SHORT_PERIOD : SHORT_BRANCH_PERIOD);
}

/* Without conditional branches, a stack could take for ever to fill; and the ring is cheap. */
bool ring_is_inline(void)
{
	const struct session_settings *settings = &process.settings;

	if (!settings->branch_types)
		return false;
	for (size_t i = 0; i < settings->sampler_count; i++)
		if (settings->samplers[i].branches && samples_often(&settings->samplers[i]))
			return true;
	return settings->snapshot_depth || !(settings->branch_types >> PERF_BR_COND & 1);
}

/* The index of the entry `age` places before the next to be written. */
static size_t index_at(const struct thread *thread, size_t age)
{
	return (thread->ring_head / ring_shape().stride - age) & (ring_size() - 1);
}

static void append(struct thread *thread, uint64_t from, uint64_t to)
{
	size_t index = index_at(thread, 0);

	thread->ring_from[index] = from;
	thread->ring_to[index] = to;
	thread->ring_head += ring_shape().stride;
}

void ring_record(struct thread *thread, const struct block *block, uint64_t target)
{
	append(thread, block_number(block), target);
}

void ring_break(struct thread *thread)
{
	append(thread, 0, 0);
}

void ring_clear(struct thread *thread)
{
	if (process.settings.branch_types)
		memset(thread->ring_from, 0, ring_size() * sizeof(*thread->ring_from));
}

static struct perf_branch_entry entry_at(const struct thread *thread, size_t index)
{
	uint64_t from = thread->ring_from[index];
	struct perf_branch_entry entry = { .from = from & ((UINT64_C(1) << TYPE_SHIFT) - 1),
					   .to = thread->ring_to[index],
					   .type = from >> TYPE_SHIFT & 0xf };

	if (entry.type || !from)
		return entry;

	const struct block *block = &cache.blocks[from];
	struct step step = block_steps(block)[block->step_count - 1];

	entry.from = block->pc + step.offset;
	entry.type = (unsigned)step.branch & 0xfU;
	if (!is_indirect(step.branch))
		entry.to = block->target;
	return entry;
}

void ring_resolve(struct thread *thread)
{
	for (size_t i = 0; process.settings.branch_types && i < ring_size(); i++) {
		struct perf_branch_entry entry = entry_at(thread, i);

		thread->ring_from[i] = entry.from + entry.type * (UINT64_C(1) << TYPE_SHIFT);
		thread->ring_to[i] = entry.to;
	}
}

size_t ring_read(const struct thread *thread, struct perf_branch_entry *branches, size_t depth)
{
	size_t count = 0;

	for (; count < depth && thread->ring_from[index_at(thread, count + 1)]; count++)
		branches[count] = entry_at(thread, index_at(thread, count + 1));
	return count;
}
