/*
 * Writing a block's steps. Calls push the program's own return addresses, so the stack is just as
 * in a native run. Unless they are paired, returns are indirect branches like any other.
 */
#include "translator/arch/x86_64/writer.h"

void arch_aim_jump(uint8_t *end, const uint8_t *target)
{
	__asm__ volatile("movl %1, -4(%0)" : : "r"(end), "r"((int32_t)(target - end)) : "memory");
}

uint8_t *arch_jump_target(const uint8_t *end)
{
	int32_t distance;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return (uint8_t *)end + distance;
}

uint8_t *arch_write_stub(uint8_t *at, uint32_t exit)
{
	struct emitter out = { at };

	emit_store_constant(&out, NARROW, AT_THREAD(exit), exit);
	emit_jump_through(&out, AT_THREAD(leave));
	return out.at;
}

static void write_return_address(struct emitter *out, const struct instruction *call)
{
	uint64_t address = call->pc + call->step.length;

	if (fits_int32((int64_t)address))
		emit_opcode(out, 0, OPCODE_PUSH_CONSTANT, address, sizeof(int32_t));
	else
		emit_push_from(out, cache_new_constant(address));
}

/* What follows once a branch has been taken. */
static void write_taken(struct writer *writer, bool indirect)
{
	stand(writer, indirect ? AT_REGISTER : AT_TARGET);
	if (has_taken_probes(writer->block))
		write_taken_probes(writer);
	if (writer->block->role == ROLE_ALONE) {
		write_exit(writer, OPCODE_JMP, EXIT_ALONE);
	} else if (indirect) {
		write_lookup(writer);
	} else {
		give_back(writer);
		write_link(writer, OPCODE_JMP, LINK_TAKEN);
	}
	write_crossing_stop(writer);
}

static void write_fall_through(struct writer *writer)
{
	if (writer->block->continues)
		return;
	skip_probes_before(writer, block_taken_probes_end(writer->block));
	stand(writer, AT_NEXT);
	if (writer->block->probes_passing) {
		write_crossing(writer, block_probes(writer->block)[writer->state.probed]);
		give_back(writer);
	}
	if (writer->block->role == ROLE_ALONE)
		write_exit(writer, OPCODE_JMP, EXIT_ALONE);
	else
		write_link(writer, OPCODE_JMP, LINK_NEXT);
	write_crossing_stop(writer);
}

/* Returns a short jump that is taken when the branch is not. */
static uint8_t *write_opposite(struct writer *writer, const struct instruction *item)
{
	struct emitter *out = &writer->out;

	if (item->variant != VARIANT_LOOP)
		return emit_short_jump(out,
				       OPCODE_JCC_SHORT | ((opcode_of(item) & CONDITION_MASK) ^ 1));
	if (encoding_of(item)->prefixes & HAS_SHORT_ADDRESS)
		emit_byte(out, PREFIX_SHORT_ADDRESS);

	uint8_t *taken = emit_short_jump(out, opcode_of(item));

	stand(writer, AT_NEXT);

	uint8_t *not_taken = emit_short_jump(out, OPCODE_JMP_SHORT);

	land_jump(out, taken);
	return not_taken;
}

static unsigned near_form_of(const struct instruction *conditional)
{
	return OPCODE_JCC | (opcode_of(conditional) & CONDITION_MASK);
}

/* A short jump cannot pass over many probes, so there it passes only a near one. */
static void write_conditional(struct writer *writer, const struct instruction *item)
{
	struct mark before = writer->state;

	if (item->variant != VARIANT_LOOP && writer->block->role != ROLE_ALONE &&
	    !has_taken_probes(writer->block)) {
		write_link(writer, near_form_of(item), LINK_TAKEN);
	} else if (block_taken_probes_end(writer->block) - writer->block->run_probes <= 1) {
		uint8_t *not_taken = write_opposite(writer, item);

		write_taken(writer, false);
		land_jump(&writer->out, not_taken);
	} else {
		uint8_t *not_taken = write_opposite(writer, item);

		stand(writer, AT_TARGET);

		uint8_t *taken = emit_short_jump(&writer->out, OPCODE_JMP_SHORT);

		land_jump(&writer->out, not_taken);
		stand(writer, AT_NEXT);
		not_taken = emit_jump(&writer->out, OPCODE_JMP);
		land_jump(&writer->out, taken);
		write_taken(writer, false);
		arch_aim_jump(not_taken, writer->out.at);
	}
	writer->state = before;
	write_fall_through(writer);
}

static void write_call(struct writer *writer, const struct instruction *item, bool indirect)
{
	uint8_t *returned =
		writer->block->paired
			? write_paired_call(writer, item->pc + item->step.length, indirect)
			: NULL;

	write_return_address(&writer->out, item);
	if (returned || !writer->block->continues)
		write_taken(writer, indirect);
	if (returned) {
		write_arrival(writer, returned);
		write_fall_through(writer);
	}
}

/* One instruction takes the return address and moves the stack, so that no signal splits them. */
static void take_return_address(struct writer *writer, const struct instruction *item)
{
	uint16_t extra = 0;

	if (item->step.length > encoding_of(item)->modrm_at)
		memcpy(&extra, item->bytes + encoding_of(item)->modrm_at, sizeof(extra));
	writer->block->stack_change = (int64_t)sizeof(uint64_t) + extra;
	if (!extra) {
		emit_pop(&writer->out, TARGET);
		return;
	}
	emit_load(&writer->out, TARGET, at_register(RSP, 0));
	emit_lea(&writer->out, RSP, at_register(RSP, (int32_t)writer->block->stack_change));
}

static void write_return(struct writer *writer, const struct instruction *item)
{
	if (writer->block->paired)
		write_way_back_search(&writer->out);
	take_return_address(writer, item);
	if (writer->block->paired)
		write_paired_return(writer);
	else
		write_taken(writer, true);
}

static void write_indirect(struct writer *writer, const struct instruction *item,
			   const struct probe_place *probes)
{
	unsigned branch = step_branch(item->step);

	borrow(writer, TARGET);
	if (branch != PERF_BR_RET)
		write_target_load(writer, item);
	write_head_taking(writer);
	borrow(writer, RCX);
	if (probes)
		write_run_probes(writer, *probes);
	writer->block->stack_change = is_call(branch) ? -(int64_t)sizeof(uint64_t) : 0;
	if (branch == PERF_BR_RET)
		write_return(writer, item);
	else if (is_call(branch))
		write_call(writer, item, true);
	else
		write_taken(writer, true);
}

/* A branch before the last step. Its code starts where a copy of it would, so a mark can follow. */
static void write_turn(struct writer *writer, const struct instruction *item)
{
	unsigned branch = step_branch(item->step);

	if (branch == PERF_BR_COND)
		writer->next_turn->jump_end =
			(uint16_t)(emit_jump(&writer->out, near_form_of(item)) - writer->start);
	else if (is_call(branch))
		write_return_address(&writer->out, item);
	writer->next_turn++;
	writer->state.position++;
	put_mark(writer, true);
}

/* Returns the first that is not simply copied. */
static const struct instruction *
copy_ordinary(struct writer *writer, const struct instruction *item, const struct instruction *end)
{
	const struct instruction *first = item;
	struct emitter out = writer->out;

	for (; item < end &&
	       !(step_branch(item->step) | item->variant | encoding_of(item)->rip_relative);
	     item++)
		emit_bytes(&out, item->bytes, item->step.length);
	writer->out = out;
	set_position(writer, writer->state.position + (size_t)(item - first));
	return item;
}

static void write_traced_copy(struct writer *writer, const struct instruction *item)
{
	if (writer->kept)
		write_trace_before(writer, item);
	write_copy(writer, item);
	if (writer->kept)
		write_trace_after(writer, item);
}

/* A process that is traced has no turns. */
static void write_inner_steps(struct writer *writer, const struct instruction *item,
			      const struct instruction *end)
{
	while (writer->kept && item < end && !writer->overflowed)
		write_traced_copy(writer, item++);
	while (item < end && !writer->overflowed) {
		if (!writer->state.copying)
			put_mark(writer, true);
		item = copy_ordinary(writer, item, end);
		if (item == end)
			return;
		if (step_branch(item->step))
			write_turn(writer, item++);
		else
			write_copy(writer, item++);
	}
}

/* A jump or call to a known place, whose probes would only borrow it again. */
static bool goes_on_through_rcx(const struct block *block, unsigned branch)
{
	return branch && branch != PERF_BR_COND && !block->continues && has_taken_probes(block);
}

/* `probes` is set if they go before it. */
static void write_last_step(struct writer *writer, const struct instruction *item,
			    const struct probe_place *probes)
{
	unsigned branch = step_branch(item->step);

	if (is_indirect(branch) && !item->target) {
		write_indirect(writer, item, probes);
		return;
	}
	if (probes) {
		write_run_probes(writer, *probes);
		if (!writer->block->paired && !goes_on_through_rcx(writer->block, branch))
			give_back_some(writer, spill_bit(RCX));
	}
	if (!branch && item->form <= FORM_TRAP) {
		write_traced_copy(writer, item);
		write_head_taking(writer);
		write_fall_through(writer);
		return;
	}
	stop_copying(writer);
	write_head_taking(writer);
	if (is_call(branch))
		write_call(writer, item, false);
	else if (!branch)
		write_link(writer, OPCODE_JMP, LINK_NEXT);
	else if (branch == PERF_BR_COND)
		write_conditional(writer, item);
	else if (!writer->block->continues)
		write_taken(writer, false);
}

bool arch_write_block(struct block *block, const struct instruction *items, bool checked,
		      const struct trace_plan *trace)
{
	const struct instruction *last = items + block->step_count - 1;
	bool may_check_late = trace && trace->checks_room && trace->may_check_late;
	struct probe_place place = choose_probe_place(block, items, may_check_late);
	bool checks_late = may_check_late && can_check_room_before(items + place.position);
	bool has_probes = block->run_probes > (trace != NULL) || checks_late;
	bool at_last = has_probes && items + place.position == last;
	struct writer writer;

	writer_begin(&writer, block);
	writer.trace = trace;
	writer.items = items;
	writer.checks_room_late = checks_late;
	if (checked)
		write_code_check(&writer, items);
	if (trace)
		write_trace_start(&writer);
	write_inner_steps(&writer, items, items + place.position);
	if (has_probes && !at_last) {
		if (writer.kept)
			write_trace_before(&writer, items + place.position);
		write_run_probes(&writer, place);
		give_back_some(&writer, spill_bit(RCX));
	}
	write_inner_steps(&writer, items + place.position, last);
	if (writer.kept && last->form != FORM_HOOK)
		write_trace_before(&writer, last);
	write_last_step(&writer, last, at_last ? &place : NULL);
	return writer_end(&writer);
}
