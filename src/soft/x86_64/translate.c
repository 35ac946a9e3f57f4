/*
 * Turning a run into blocks of code. Calls push the program's own return addresses, so the stack
 * is just as in a native run; returns are indirect branches like any other.
 */
#include "soft/x86_64/translate.h"

#include "soft/x86_64/counters.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/writer.h"

enum {
	FIRST_LOOP_OPCODE = 0xe0 /* loopne, loope, loop and jrcxz, which have no near form */
};

static void begin_block(struct writer *writer, uint64_t pc)
{
	writer->out = &cache.out;
	writer->block = cache_new_block(pc);
	writer->state = writer->marks[0] = (struct mark){ 0 };
	writer->mark_count = 1;
}

static void end_block(struct writer *writer, const struct step *steps)
{
	struct block *block = writer->block;
	size_t size = block->step_count * sizeof(*steps) + writer->mark_count * sizeof(struct mark);
	struct step *stored = cache_new_details(size, &block->details);

	block->mark_count = (uint8_t)writer->mark_count;
	for (size_t i = 0; i < block->step_count; i++)
		stored[i] = steps[i];
	for (size_t i = 0; i < writer->mark_count; i++)
		block_marks(block)[i] = writer->marks[i];
}

static void write_link(struct writer *writer, unsigned opcode, enum link link)
{
	uint8_t *end = emit_jump(writer->out, opcode);

	writer->block->link_ends[link] = (uint16_t)(end - block_code(writer->block));
}

static void stand(struct writer *writer, enum stance stance)
{
	writer->state.position = writer->block->step_count & 0x3fU;
	writer->state.stance = stance & 3;
	mark_state(writer);
}

static void write_push(struct emitter *out, uint64_t value)
{
	if (fits_int32((int64_t)value)) {
		emit_byte(out, OPCODE_PUSH_CONSTANT);
		emit_int32(out, (int64_t)value);
	} else {
		emit_push_from(out, cache_new_constant(value));
	}
}

/* With the target in TARGET, which is borrowed, as is %rcx. */
static void write_lookup(struct writer *writer)
{
	struct emitter *out = writer->out;
	struct address entry = { NO_REGISTER, RCX, 3, (int32_t)(uint64_t)cache.entries, false };

	emit_store_constant(out, NARROW, AT_THREAD(last_indirect), block_number(writer->block));
	emit_low_word(out, RCX, TARGET);
	emit_jump_through(out, entry);
}

/* Sets %rcx to TARGET less a constant. */
static void write_difference(struct emitter *out, uint64_t constant)
{
	if (fits_int32((int64_t)-constant)) {
		emit_lea(out, RCX, at_register(TARGET, (int32_t)-constant));
	} else {
		emit_move_constant(out, RCX, -constant);
		emit_lea(out, RCX, at_sum(RCX, TARGET));
	}
}

/* Only `jrcxz` and `loop` test without flags. `loop` need not jump when the target matches. */
static void write_target_test(struct writer *writer)
{
	struct emitter *out = writer->out;
	uint8_t *start = out->at;

	if (process.settings.loop_is_fast) {
		write_link(writer, OPCODE_JMP, LINK_TAKEN);
		writer->block->landing = out->at;
		write_difference(out, writer->block->pc - 1);
		land_jump(&(struct emitter){ start }, emit_short_jump(out, OPCODE_LOOP));
		return;
	}
	writer->block->landing = start;
	write_difference(out, writer->block->pc);

	uint8_t *found = emit_short_jump(out, OPCODE_JRCXZ);

	write_link(writer, OPCODE_JMP, LINK_TAKEN);
	land_jump(out, found);
}

/* Where a lookup lands: it goes on to `pc`, or else to the next entry of its chain. */
static struct block *write_entry(uint64_t pc, bool falls_through)
{
	struct writer writer;

	begin_block(&writer, pc);
	writer.block->entry = true;
	writer.block->continues = falls_through;
	writer.state.spilled = (spill_bit(TARGET) | spill_bit(RCX)) & UINT8_MAX;
	stand(&writer, AT_REGISTER);
	write_target_test(&writer);
	give_back(&writer);
	stand(&writer, AT_NEXT);
	if (!falls_through)
		write_link(&writer, OPCODE_JMP, LINK_NEXT);
	end_block(&writer, NULL);
	return writer.block;
}

static bool counts_taken(const struct block *block, uint8_t branch)
{
	return branch == PERF_BR_COND && block->vdso_role == VDSO_COUNTED &&
	       (process.settings.events >> SOFT_TAKEN_BRANCHES & 1);
}

static bool records(const struct block *block, uint8_t branch)
{
	return (process.settings.branch_types >> branch & 1) && (block->alone || ring_is_inline());
}

/* What follows once a branch has been taken. */
static void write_taken(struct writer *writer, uint8_t branch)
{
	writer->state.owes_count = counts_taken(writer->block, branch);
	writer->state.owes_record = records(writer->block, branch);
	stand(writer, is_indirect(branch) ? AT_REGISTER : AT_TARGET);
	if (writer->state.owes_count)
		write_taken_counter(writer);
	if (writer->block->alone) {
		write_exit(writer, OPCODE_JMP, EXIT_ALONE);
		return;
	}
	if (writer->state.owes_record)
		write_ring_record(writer);
	if (is_indirect(branch)) {
		write_lookup(writer);
	} else {
		give_back(writer);
		write_link(writer, OPCODE_JMP, LINK_TAKEN);
	}
}

static void write_fall_through(struct writer *writer)
{
	if (writer->block->continues)
		return;
	stand(writer, AT_NEXT);
	if (writer->block->alone)
		write_exit(writer, OPCODE_JMP, EXIT_ALONE);
	else
		write_link(writer, OPCODE_JMP, LINK_NEXT);
}

/* Returns a short jump that is taken when the branch is not. */
static uint8_t *write_opposite(struct writer *writer, const struct fetched *item)
{
	unsigned opcode = item->is.opcode;

	if (opcode < FIRST_LOOP_OPCODE)
		return emit_short_jump(writer->out,
				       OPCODE_JCC_SHORT | ((opcode & CONDITION_MASK) ^ 1));
	if (item->is.short_address)
		emit_byte(writer->out, PREFIX_SHORT_ADDRESS);

	uint8_t *taken = emit_short_jump(writer->out, opcode);

	stand(writer, AT_NEXT);

	uint8_t *not_taken = emit_short_jump(writer->out, OPCODE_JMP_SHORT);

	land_jump(writer->out, taken);
	return not_taken;
}

static void write_conditional(struct writer *writer, const struct fetched *item)
{
	struct mark before = writer->state;

	if (item->is.opcode < FIRST_LOOP_OPCODE && !writer->block->alone &&
	    !counts_taken(writer->block, PERF_BR_COND) && !records(writer->block, PERF_BR_COND)) {
		write_link(writer, OPCODE_JCC | (item->is.opcode & CONDITION_MASK), LINK_TAKEN);
	} else {
		uint8_t *not_taken = write_opposite(writer, item);

		write_taken(writer, PERF_BR_COND);
		land_jump(writer->out, not_taken);
		writer->state = before;
	}
	write_fall_through(writer);
}

/* One instruction takes the return address and moves the stack, so that no signal splits them. */
static void write_return(struct writer *writer, const struct fetched *item)
{
	uint16_t extra = 0;

	if (item->is.immediate_size)
		memcpy(&extra, item->bytes + item->is.length - sizeof(extra), sizeof(extra));
	writer->block->stack_change = (int64_t)sizeof(uint64_t) + extra;
	if (!extra) {
		emit_pop(writer->out, TARGET);
		return;
	}
	emit_load(writer->out, TARGET, at_register(RSP, 0));
	emit_lea(writer->out, RSP, at_register(RSP, (int32_t)writer->block->stack_change));
}

static void write_indirect(struct writer *writer, const struct fetched *item,
			   const struct counter_place *counter)
{
	borrow(writer, TARGET);
	if (item->is.branch != PERF_BR_RET)
		write_target_load(writer, item);
	borrow(writer, RCX);
	if (counter)
		write_block_counter(writer, *counter);
	if (item->is.branch == PERF_BR_RET) {
		write_return(writer, item);
	} else if (item->is.branch == PERF_BR_IND_CALL) {
		writer->block->stack_change = -(int64_t)sizeof(uint64_t);
		write_push(writer->out, item->pc + item->is.length);
	}
	write_taken(writer, item->is.branch);
}

static void write_direct(struct writer *writer, const struct fetched *item, bool followed)
{
	if (is_call(item->is.branch))
		write_push(writer->out, item->pc + item->is.length);
	if (followed)
		finish_step(writer);
	else
		write_taken(writer, item->is.branch);
}

/* `counter` is set if the block's counter goes before this step. */
static void write_step(struct writer *writer, const struct fetched *item, bool last,
		       const struct counter_place *counter)
{
	uint8_t branch = item->is.branch;
	bool followed = !last || writer->block->continues;

	if (is_indirect(branch) && !followed) {
		write_indirect(writer, item, counter);
		return;
	}
	if (counter) {
		write_block_counter(writer, *counter);
		give_back(writer);
	}
	if (!branch && !is_emulated(item->is.form)) {
		write_copy(writer, item);
		if (last)
			write_fall_through(writer);
		return;
	}
	stop_copying(writer);
	if (!branch) {
		writer->block->form = item->is.form;
		write_link(writer, OPCODE_JMP, LINK_NEXT);
	} else if (branch == PERF_BR_COND) {
		write_conditional(writer, item);
	} else {
		write_direct(writer, item, followed);
	}
}

static void write_block(const struct run *run, size_t first, size_t end, bool alone)
{
	const struct fetched *items = run->items + first, *last = run->items + end - 1;
	size_t count = end - first;
	struct counter_place counter = choose_counter_place(items, count);
	struct step steps[BLOCK_STEP_LIMIT];
	struct writer writer;

	begin_block(&writer, items->pc);

	struct block *block = writer.block;

	for (size_t i = 0; i < count; i++)
		steps[i] =
			(struct step){ (int32_t)(items[i].pc - block->pc), items[i].is.length,
				       items[i].is.branch, items[i].is.loads, items[i].is.stores };
	block->step_count = (uint8_t)count;
	block->alone = alone;
	block->continues = end < run->count;
	block->target = last->target;
	block->next =
		(int32_t)((block->continues ? last[1].pc : last->pc + last->is.length) - block->pc);
	block->vdso_role = vdso_role_of(block->pc) & 3U;
	if (last->is.form != FORM_HOOK && block->vdso_role != VDSO_SILENT)
		block->site = counters_block_site(block, steps);
	if (run->checked && last->is.form != FORM_HOOK)
		write_code_check(&writer, items, count);
	for (size_t i = 0; i < count; i++)
		write_step(&writer, &items[i], i + 1 == count,
			   block->site && i == counter.position ? &counter : NULL);
	end_block(&writer, steps);
	cache_publish(block);
}

static void link_block(struct block *block)
{
	if (block->link_ends[LINK_TAKEN])
		cache_link(block, LINK_TAKEN, cache_find(block->target, false));
	if (block->link_ends[LINK_NEXT])
		cache_link(block, LINK_NEXT,
			   block->form ? NULL : cache_find(block->pc + block->next, false));
}

static void note_pages(const struct run *run, const struct block *first)
{
	uint64_t noted = 1;

	for (const struct fetched *item = run->items; item < run->items + run->count; item++) {
		uint64_t pages[] = { page_down(item->pc),
				     page_down(item->pc + MAX(item->is.length, 1) - 1) };

		for (size_t i = 0; i < COUNT_OF(pages); noted = pages[i++])
			if (pages[i] != noted)
				cache_depend(first, pages[i]);
		if (is_indirect(item->is.branch) && item->target)
			cache_depend(first, page_down(operand_address(item)));
	}
}

static struct block *write_run(const struct run *run, bool alone)
{
	struct block *first = &cache.blocks[cache.block_count];

	for (size_t start = 0, end = 1; start < run->count; end++) {
		if (end == run->count || run->items[end].starts_block) {
			write_block(run, start, end, alone);
			start = end;
		}
	}
	for (struct block *block = first; block < cache.blocks + cache.block_count; block++)
		link_block(block);
	note_pages(run, first);
	return first;
}

struct block *translate(uint64_t pc, enum arrival arrival, struct refusal *refusal)
{
	static struct run run;
	bool alone = arrival == ARRIVE_ALONE;
	struct block *entry = NULL;

	cache_make_room();

	struct block *block = cache_find(pc, alone);

	if (!block && !run_read(&run, pc, alone, refusal))
		return NULL;
	if (arrival == ARRIVE_INDIRECTLY)
		entry = write_entry(pc, !block);
	if (!block)
		block = write_run(&run, alone);
	else if (entry)
		cache_link(entry, LINK_NEXT, block);

	/* Only now may other threads come in. */
	if (entry)
		cache_publish(entry);
	return block;
}
