/*
 * Translated code stores only its block's number in `from`, and for an indirect branch the
 * target in `to`. A resolved entry has the branch's type above its address instead.
 */
#include "translator/tools/branch_ring.h"

#include "translator/core/cache.h"

enum {
	TYPE_SHIFT = 56,
	/* Below these periods, stepping through a sample's branches costs more than the ring. */
	SHORT_BRANCH_PERIOD = 4000,
	SHORT_PERIOD = 20000,
};

static int32_t log_offset;

static struct branch_log *log_of(const struct thread *thread)
{
	return thread_part(thread, log_offset);
}

/* A shallow ring is kept small, so that it stays in the processor's cache. */
static bool is_shallow(void)
{
	return process.settings.snapshot_depth < SHALLOW_LOG_SIZE;
}

static size_t ring_size(void)
{
	return is_shallow() ? SHALLOW_LOG_SIZE : DEEP_LOG_SIZE;
}

static uint32_t head_stride(void)
{
	return is_shallow() ? 1 : sizeof(uint64_t);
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
	return (log_of(thread)->head / head_stride() - age) & (ring_size() - 1);
}

static void append(struct thread *thread, uint64_t from, uint64_t to)
{
	size_t index = index_at(thread, 0);

	log_of(thread)->from[index] = from;
	log_of(thread)->to[index] = to;
	log_of(thread)->head += head_stride();
}

void ring_break(struct thread *thread)
{
	append(thread, 0, 0);
}

static struct perf_branch_entry entry_at(const struct thread *thread, size_t index)
{
	uint64_t from = log_of(thread)->from[index];
	struct perf_branch_entry entry = { .from = from & ((UINT64_C(1) << TYPE_SHIFT) - 1),
					   .to = log_of(thread)->to[index],
					   .type = from >> TYPE_SHIFT & 0xf };

	if (entry.type || !from)
		return entry;

	const struct block *block = &cache.blocks[from];
	unsigned branch = step_branch(block_steps(block)[block->step_count - 1]);

	entry.from = block_step_address(block, block->step_count - 1U);
	entry.type = branch & STEP_BRANCH;
	if (!is_indirect(branch))
		entry.to = block->target;
	return entry;
}

/* Replaces the numbers of blocks by addresses. */
static void resolve(struct thread *thread)
{
	for (size_t i = 0; i < ring_size(); i++) {
		struct perf_branch_entry entry = entry_at(thread, i);

		log_of(thread)->from[i] = entry.from + entry.type * (UINT64_C(1) << TYPE_SHIFT);
		log_of(thread)->to[i] = entry.to;
	}
}

size_t ring_read(const struct thread *thread, struct perf_branch_entry *branches, size_t depth)
{
	size_t count = 0;

	for (; count < depth && log_of(thread)->from[index_at(thread, count + 1)]; count++)
		branches[count] = entry_at(thread, index_at(thread, count + 1));
	return count;
}

bool ring_takes_branch_of(const struct block *block)
{
	unsigned branch = step_branch(block_steps(block)[block->step_count - 1]);

	return branch && (process.settings.branch_types >> branch & 1);
}

static void narrow(uint64_t pc, struct run_rules *rules)
{
	(void)pc;
	if (!ring_is_inline())
		return;
	rules->follows_jumps = rules->binds_slots = false;
	rules->has_side_exits = rules->pairs_calls = false;
}

static struct plan plan(const struct block *block)
{
	enum probe_kind kind = is_shallow() ? PROBE_SHALLOW_LOG : PROBE_DEEP_LOG;

	if (!ring_takes_branch_of(block) || (block->role != ROLE_ALONE && !ring_is_inline()))
		return (struct plan){ 0 };
	return (struct plan){ .when_taken = probe_at(kind, log_offset) };
}

static void make_up(struct thread *thread, struct probe probe, const struct block *block)
{
	(void)probe;
	append(thread, block_number(block), thread->pc);
}

static void born(struct thread *thread, struct birth birth)
{
	if (!birth.is_copy)
		memset(log_of(thread)->from, 0, ring_size() * sizeof(uint64_t));
}

static bool start(void)
{
	if (process.settings.branch_types)
		log_offset = thread_reserve(sizeof(struct branch_log));
	return process.settings.branch_types;
}

const struct tool branch_ring_tool = {
	.start = start,
	.narrow = narrow,
	.plan = plan,
	.flush = resolve,
	.make_up = make_up,
	.born = born,
};
