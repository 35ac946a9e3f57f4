#include "soft/x86_64/recover.h"

#include "soft/x86_64/cache.h"
#include "soft/x86_64/counters.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/sampler.h"
#include "soft/x86_64/signals.h"

static struct mark mark_at(const struct block *block, uint64_t address)
{
	const struct mark *marks = block_marks(block);
	size_t offset = address - (uint64_t)block_code(block), index = 0;

	while (index + 1 < block->mark_count && marks[index + 1].offset <= offset)
		index++;

	struct mark mark = marks[index];

	for (size_t at = mark.offset; mark.copying && at < offset; mark.position++)
		at += block_steps(block)[mark.position].length;
	return mark;
}

void locate(const struct thread *thread, uint64_t address, struct whereabouts *found)
{
	struct block *block = cache_block_at(address);
	struct mark mark = mark_at(block, address);

	found->block = block;
	found->mark = mark;
	for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++)
		found->registers[reg] = mark.spilled & spill_bit(reg) ? thread->spills[reg]
								      : thread->registers[reg];
	if (mark.stance == AT_REGISTER)
		found->pc = thread->registers[TARGET];
	else if (mark.stance == AT_TARGET)
		found->pc = block->target;
	else if (mark.position == block->step_count)
		found->pc = block->pc + block->next;
	else
		found->pc = block->pc + block_steps(block)[mark.position].offset;
}

static void settle_counts(struct thread *thread, const struct block *block, struct mark mark)
{
	if (mark.counted)
		counters_adjust(thread, block, mark.position, block->step_count, -1);
	else
		counters_adjust(thread, block, 0, mark.position, 1);
	if (mark.owes_count)
		counters_of(thread).bases[counters_taken_site(block_number(block))]++;

	/* It may have stopped between a counter's running out and the test of it. */
	sampler_repair(thread, block->site);
	if (mark.stance == AT_TARGET && (process.settings.events >> SOFT_TAKEN_BRANCHES & 1))
		sampler_repair(thread, counters_taken_site(block_number(block)));
}

void abandon_block(struct thread *thread, const struct whereabouts *found)
{
	const struct block *block = found->block;

	for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++)
		thread->registers[reg] = found->registers[reg];
	thread->pc = found->pc;
	settle_counts(thread, block, found->mark);
	if (found->mark.position && block->alone && block->pc == thread->hooked_pc)
		thread->hooked_pc = 0;
	if (found->mark.owes_record) {
		ring_record(thread, block, found->pc);
		sampler_note_branch(thread);
	}
}

void abandon_lookup(struct thread *thread)
{
	thread->pc = thread->registers[TARGET];
	thread->registers[TARGET] = thread->spills[TARGET];
	thread->registers[RCX] = thread->spills[RCX];
}

void take_back_branch(struct thread *thread)
{
	const struct block *block = &cache.blocks[thread->last_indirect];
	size_t last = block->step_count - 1U;

	signal_raise(thread, PROTECTION_FAULT);
	thread->pc = block->pc + block_steps(block)[last].offset;
	thread->registers[RSP] -= block->stack_change;
	counters_adjust(thread, block, last, last + 1, -1);
}
