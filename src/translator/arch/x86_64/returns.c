/*
 * Paired calls and returns, which the processor predicts as it does the program's own. A real call
 * leaves the address of its way back in a small table, at a place that the stack pointer gives, and
 * a real return goes to what it finds there. That is only a guess: the way back tests for its own
 * return address, and otherwise goes on to the lookup. The program's stack stays as it is natively.
 */
#include "translator/arch/x86_64/host_features.h"
#include "translator/arch/x86_64/writer.h"

enum {
	WAY_BACK_COUNT = 256,
	FRAME_SHIFT = 4,
	RESTORE_STACK_BYTES = 3,
};

static int32_t table_offset;

void returns_start(void)
{
	table_offset = thread_reserve(WAY_BACK_COUNT * sizeof(void *));
}

/* The place in the table is found with rorx. */
bool arch_can_pair_calls(void)
{
	return host_has_extension(bit_BMI2);
}

void arch_forget_returns(struct thread *thread)
{
	const uint8_t **table = thread_part(thread, table_offset);

	for (size_t i = 0; i < WAY_BACK_COUNT; i++)
		table[i] = lookup_after_return();
}

/* Into %rcx, while %rsp is at the return address. */
static void write_place(struct emitter *out)
{
	static const uint8_t rotate_then_low_byte[16] = { 0xc4,        0xe3, 0x7b, 0xf0, 0xcc,
							  FRAME_SHIFT, 0x0f, 0xb6, 0xc9 };

	emit_bytes(out, rotate_then_low_byte, 9);
}

static void mark_stack(struct writer *writer, enum stack_state state)
{
	writer->state.stack = state & 3U;
	mark_state(writer);
}

static void stand_at_return(struct writer *writer, enum stack_state state)
{
	writer->state.spilled = (LOOKUP_REGISTERS | writer->kept) & UINT8_MAX;
	writer->state.stack = state & 3U;
	skip_probes_before(writer, writer->block->probe_count);
	stand(writer, AT_REGISTER);
}

/*
 * The real call may overwrite the operand that gave the target, so from then on it counts as made.
 */
uint8_t *write_paired_call(struct writer *writer, uint64_t return_address, bool indirect)
{
	struct emitter *out = &writer->out;

	borrow(writer, RCX);
	emit_opcode(out, 0, OPCODE_CALL, 0, sizeof(int32_t));

	struct mark before = writer->state;
	uint8_t *way_back = out->at;

	stand_at_return(writer, STACK_IN_RCX);
	emit_move(out, RSP, RCX);
	mark_stack(writer, STACK_OWN);
	write_difference(out, return_address);

	uint8_t *returned = emit_short_jump(out, OPCODE_JRCXZ);

	arch_aim_jump(emit_jump(out, OPCODE_JMP), lookup_after_return() + RESTORE_STACK_BYTES);
	arch_aim_jump(way_back, out->at);
	writer->state = before;
	writer->state.stack = STACK_WAY_BACK;
	stand(writer, indirect ? AT_REGISTER : AT_TARGET);
	write_place(out);
	emit_access(out, NARROW, OPCODE_POP_INTO, 0,
		    (struct address){ NO_REGISTER, RCX, 3, table_offset, true });
	mark_stack(writer, STACK_WAY_BACK_GONE);
	writer->state.stack = STACK_OWN;
	return returned;
}

void arch_recover_stack(const struct whereabouts *found)
{
	uint64_t return_address = found->block->pc + found->block->next;

	/* The call has just written there. */
	if (found->mark.stack == STACK_WAY_BACK || found->mark.stack == STACK_WAY_BACK_GONE)
		guest_copy((void *)found->registers[RSP], &return_address, sizeof(return_address));
}

void write_arrival(struct writer *writer, uint8_t *returned)
{
	land_jump(&writer->out, returned);
	stand_at_return(writer, STACK_OWN);
	give_back(writer);
	stand(writer, AT_NEXT);
}

/* Its test then fails whatever the address. */
void arch_close_way_back(const struct block *call)
{
	const struct mark *mark = block_marks(call);

	while (mark->stack != STACK_IN_RCX)
		mark++;

	uint8_t *difference = block_code(call) + mark->offset + RESTORE_STACK_BYTES;

	*(volatile uint8_t *)(difference + difference_size(difference) + 1) = 0;
}

void write_way_back_search(struct emitter *out)
{
	write_place(out);
	emit_load(out, TARGET, AT_THREAD(self));
	emit_lea(out, RCX, ((struct address){ TARGET, RCX, 3, table_offset, false }));
}

void write_paired_return(struct writer *writer)
{
	stand(writer, AT_REGISTER);
	if (has_taken_probes(writer->block)) {
		/* %rsp is never borrowed, so its place is free. */
		emit_store(&writer->out, at_spill(RSP), RCX);
		write_taken_probes(writer);
		emit_load(&writer->out, RCX, at_spill(RSP));
	}
	note_indirect_branch(writer);
	emit_opcode(&writer->out, REX_W, OPCODE_EXCHANGE, modrm(MOD_REGISTER, RCX, RSP), 1);
	mark_stack(writer, STACK_IN_RCX);
	emit_byte(&writer->out, OPCODE_RET);
	write_crossing_stop(writer);
}
