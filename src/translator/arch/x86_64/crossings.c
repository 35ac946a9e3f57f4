/* The code that logs crossings. It changes no flag. */
#include "translator/arch/x86_64/writer.h"

#define MEMBER(entry, member) moved_by(entry, offsetof(struct crossing, member))

static bool head_is_clock(const struct writer *writer)
{
	return writer->trace && !writer->trace->header;
}

/* Returns where the next crossing goes, by way of %rcx. */
static struct address write_finding(struct writer *writer)
{
	if (head_is_clock(writer)) {
		emit_low_word(&writer->out, RCX, TRACE_HEAD);
		return (struct address){ RCX, NO_REGISTER, 0, 0, true };
	}
	emit_load(&writer->out, RCX, AT_THREAD(crossing_head));
	return at_register(RCX, 0);
}

static bool is_frame_base(unsigned number)
{
	return number == RSP || number == RBP;
}

static enum stack_load load_by_operand(const struct instruction *item, enum stack_load from_memory)
{
	const uint8_t *modrm = item->bytes + encoding_of(item)->modrm_at;
	unsigned mod = *modrm >> 6, high = encoding_of(item)->rex & REX_B ? R8 : 0;
	unsigned base = mod != MOD_REGISTER && (*modrm & 7) == RM_SIB ? modrm[1] & 7 : *modrm & 7;

	if (mod == MOD_NO_DISPLACEMENT && base == RM_RIP)
		return from_memory;
	if (is_frame_base(base + high))
		return LOAD_NONE;
	return mod == MOD_REGISTER ? LOAD_FROM_REGISTER : from_memory;
}

enum stack_load arch_stack_load(const struct instruction *item)
{
	const struct encoding *is = encoding_of(item);
	unsigned opcode = opcode_of(item), operand = modrm_of(item);

	if (item->step.length == 1 && opcode == (OPCODE_POP | RSP))
		return LOAD_FROM_MEMORY;
	if (!(is->rex & REX_W) || is->modrm_at != is->rex_at + 2)
		return LOAD_NONE;

	unsigned reg = (operand >> 3 & 7) + (is->rex & REX_R ? R8 : 0);
	bool into_rm = operand >> 6 == MOD_REGISTER && (operand & 7) == RSP && !(is->rex & REX_B);

	if ((opcode == OPCODE_LOAD || opcode == OPCODE_EXCHANGE) && reg == RSP)
		return load_by_operand(item, LOAD_FROM_MEMORY);
	if (opcode == OPCODE_LEA && reg == RSP)
		return load_by_operand(item, LOAD_FROM_REGISTER);
	if ((opcode == OPCODE_STORE || opcode == OPCODE_EXCHANGE) && into_rm && !is_frame_base(reg))
		return LOAD_FROM_REGISTER;
	return opcode == (OPCODE_NOP | RSP) && !(is->rex & REX_B) ? LOAD_FROM_REGISTER : LOAD_NONE;
}

void write_stack_load(struct writer *writer)
{
	borrow(writer, RCX);

	struct address next = write_finding(writer);

	/* Its high half clears `goes_on`. */
	emit_store_constant(&writer->out, NARROW, MEMBER(next, load), writer->trace->stack_load);
	give_back(writer);
}

/* Returns a short jump that is taken if TARGET is at least `bound`. */
static uint8_t *write_bound_test(struct emitter *out, uint64_t bound)
{
	write_difference(out, bound);
	emit_opcode(out, REX_W, OPCODE_SWAP_BYTES | RCX, 0, 0);
	emit_on_register(out, NARROW, OPCODE_LOAD_BYTE, RCX, RCX);
	return emit_short_jump(out, OPCODE_JRCXZ);
}

/* An interpreter's jumps stay within their function. Returns a short jump that those take. */
static uint8_t *write_home_test(struct writer *writer)
{
	uint8_t *beyond = write_bound_test(&writer->out, writer->trace->home_end);
	uint8_t *within = write_bound_test(&writer->out, writer->trace->home_start);

	land_jump(&writer->out, beyond);
	return within;
}

static void write_target(struct writer *writer, struct address member)
{
	const struct block *block = writer->block;
	struct emitter *out = &writer->out;

	if (writer->state.stance == AT_REGISTER) {
		emit_store(out, member, TARGET);
	} else if (is_indirect(step_branch(block_steps(block)[block->step_count - 1])) &&
		   writer->state.stance == AT_TARGET) {
		emit_store_constant(out, NARROW, member, (uint32_t)block->target);
		emit_store_constant(out, NARROW, moved_by(member, sizeof(uint32_t)),
				    (uint32_t)(block->target >> 32));
	} else {
		emit_store_constant(out, WIDE, member, 0);
	}
}

/* Leaves its `goes_on` in %rcx. */
static void write_entry(struct writer *writer, struct probe probe)
{
	struct emitter *out = &writer->out;
	struct address entry = write_finding(writer);

	emit_store_constant(out, NARROW, MEMBER(entry, label), probe.word);
	emit_store(out, MEMBER(entry, sp), RSP);
	emit_store(out, MEMBER(entry, trace_head), TRACE_HEAD);
	write_target(writer, MEMBER(entry, target));
	if (head_is_clock(writer)) {
		emit_lea(out, TRACE_HEAD, at_register(TRACE_HEAD, sizeof(struct crossing)));
	} else {
		emit_lea(out, RCX, at_register(RCX, sizeof(struct crossing)));
		emit_store(out, AT_THREAD(crossing_head), RCX);
		entry.displacement -= (int32_t)sizeof(struct crossing);
	}
	finish_probe(writer);
	emit_access(out, NARROW, OPCODE_LOAD_WORD, RCX, MEMBER(entry, goes_on));
}

void write_crossing(struct writer *writer, struct probe probe)
{
	bool may_stay = crossing_kind_of(probe.word) == CROSSING_COMPUTED_JUMP && writer->trace &&
			writer->trace->home_end;

	borrow(writer, RCX);

	uint8_t *at_home = may_stay ? write_home_test(writer) : NULL;

	write_entry(writer, probe);
	writer->stop_jump = emit_short_jump(&writer->out, OPCODE_JRCXZ);
	writer->state_at_stop = writer->state;
	if (at_home)
		land_jump(&writer->out, at_home);
}

/* It lies out of the way, so that a crossing which goes on takes no jump. */
void write_crossing_stop(struct writer *writer)
{
	uint8_t *jump = TAKE(writer->stop_jump);
	enum exit_kind kind =
		writer->trace && writer->trace->drains_anywhere ? EXIT_FULL : EXIT_ALARM;

	if (!jump)
		return;
	writer->overflowed |= writer->out.at - jump > INT8_MAX;
	land_jump(&writer->out, jump);
	writer->state = writer->state_at_stop;
	mark_state(writer);
	arch_aim_jump(emit_jump(&writer->out, OPCODE_JMP),
		      cache_new_stub(kind, (uint32_t)(jump - cache.code)));
}
