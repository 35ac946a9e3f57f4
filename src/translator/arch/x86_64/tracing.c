/*
 * The code that writes a block's entry of the trace. It changes no flag. One borrowed register
 * points at the entry, and a second computes addresses. Both are of those that only a system call
 * uses without naming them, so the fields of an instruction tell whether it is safe to hold them.
 */
#include "translator/arch/x86_64/writer.h"

#define SCRATCH_SPILLS (spill_bit(R9) | spill_bit(R10) | spill_bit(R11))

/* May be more than it does name. Only for %r8 and up. */
static uint32_t named_registers(const struct instruction *item)
{
	unsigned extension = extension_bits(item);
	uint32_t named = 1U << encoding_of(item)->vvvv;

	if (!extension)
		return named;

	const uint8_t *modrm = item->bytes + encoding_of(item)->modrm_at;
	bool has_modrm = encoding_of(item)->traits & TRAIT_MODRM;
	bool has_sib = has_modrm && *modrm >> 6 != MOD_REGISTER && (*modrm & 7) == RM_SIB;

	if (extension & REX_R)
		named |= 1U << (R8 + (*modrm >> 3 & 7));
	if (extension & REX_X)
		named |= 1U << (R8 + (modrm[1] >> 3 & 7));
	if (extension & REX_B)
		named |= 1U << (R8 + (modrm[has_sib ? 1 : has_modrm ? 0 : -1] & 7));
	return named;
}

static bool holds(const struct writer *writer, enum reg reg)
{
	return reg != NO_REGISTER && (writer->state.spilled & spill_bit(reg));
}

/* The one that can be held longest, of those not in `barred`. */
static enum reg choose_scratch(const struct writer *writer, uint32_t barred)
{
	uint32_t left = (1U << R9 | 1U << R10 | 1U << R11) & ~barred;

	for (size_t i = writer->state.position; i < writer->block->step_count; i++) {
		uint32_t unnamed = left & ~named_registers(&writer->items[i]);

		if (!unnamed)
			break;
		left = unnamed;
	}
	return (enum reg)(31 - __builtin_clz(left));
}

static int32_t log_offset(const struct writer *writer, size_t member)
{
	return writer->trace->log + (int32_t)member;
}

static struct address at_head(const struct writer *writer, int32_t byte)
{
	return at_thread(log_offset(writer, offsetof(struct trace_log, head)) + byte);
}

/* With the pointer at the entry's end. */
static struct address at_word(const struct writer *writer, size_t word)
{
	int32_t from_end = (int32_t)((writer->trace->captures.count + 1 - word) * sizeof(uint64_t));

	return (struct address){ writer->pointer, NO_REGISTER, 0,
				 log_offset(writer, offsetof(struct trace_log, words)) - from_end,
				 true };
}

static void take_pointer(struct writer *writer, uint32_t barred)
{
	writer->pointer = choose_scratch(writer, barred);
	borrow(writer, writer->pointer);
	emit_load(&writer->out, writer->pointer, at_head(writer, 0));
}

static void write_room_check(struct writer *writer)
{
	_Static_assert(TRACE_FULL == 1 << 16, "the head's third byte tells");

	borrow(writer, RCX);
	emit_access(&writer->out, NARROW, OPCODE_LOAD_BYTE, RCX, at_head(writer, 2));

	uint8_t *has_room = emit_short_jump(&writer->out, OPCODE_JRCXZ);

	write_exit(writer, OPCODE_JMP, EXIT_ALARM);
	land_jump(&writer->out, has_room);
	give_back(writer);
}

void write_trace_start(struct writer *writer)
{
	struct emitter *out = &writer->out;
	int32_t size = (int32_t)((writer->trace->captures.count + 1) * sizeof(uint64_t));

	if (writer->trace->checks_room)
		write_room_check(writer);
	take_pointer(writer, 0);
	emit_lea(out, writer->pointer, at_register(writer->pointer, size));
	emit_store_constant(out, WIDE, at_word(writer, 0), writer->trace->header);
	emit_store(out, at_head(writer, 0), writer->pointer);
	writer->state.probed++;
	mark_state(writer);
}

static enum reg register_or_none(uint8_t number)
{
	return number == NO_ADDRESS_REGISTER ? NO_REGISTER : number;
}

/* Returns the register that it is in. */
static enum reg write_address(struct writer *writer, struct address_form form)
{
	struct emitter *out = &writer->out;
	struct address sum = { register_or_none(form.base), register_or_none(form.index),
			       form.shift };

	if (sum.index == NO_REGISTER && !form.in_thread_data && !form.is_narrow)
		return sum.base;
	if (!holds(writer, writer->summer) || writer->summer == writer->pointer)
		writer->summer = choose_scratch(writer, 1U << writer->pointer);
	borrow(writer, writer->summer);
	if (sum.base == NO_REGISTER && sum.index == NO_REGISTER) {
		emit_load(out, writer->summer, AT_THREAD(thread_data));
		return writer->summer;
	}
	emit_access(out, form.is_narrow ? NARROW : WIDE, OPCODE_LEA, writer->summer, sum);
	if (form.in_thread_data) {
		emit_load(out, writer->pointer, AT_THREAD(thread_data));
		emit_lea(out, writer->summer, at_sum(writer->summer, writer->pointer));
		emit_load(out, writer->pointer, at_head(writer, 0));
	}
	return writer->summer;
}

static uint32_t bit_of(uint8_t number)
{
	return number == NO_ADDRESS_REGISTER ? 0 : 1U << number;
}

/* The pointer must be in no address of the step, whichever of its captures takes it. */
static void write_captures(struct writer *writer, size_t position, bool after)
{
	const struct capture *first = writer->trace->captures.items + writer->captured,
			     *end = first;
	uint32_t barred = 0;

	for (; end < writer->trace->captures.items + writer->trace->captures.count &&
	       end->position == position && end->after == after;
	     end++)
		barred |= bit_of(end->form.base) | bit_of(end->form.index);
	if (first == end)
		return;
	stop_copying(writer);
	if ((holds(writer, writer->pointer) && (barred >> writer->pointer & 1)) ||
	    (holds(writer, writer->summer) && (barred >> writer->summer & 1)))
		give_back(writer);
	if (!holds(writer, writer->pointer))
		take_pointer(writer, barred);
	for (; first < end; first++) {
		enum reg address = write_address(writer, first->form);

		emit_store(&writer->out, at_word(writer, ++writer->captured), address);
	}
}

void write_trace_before(struct writer *writer, const struct instruction *item)
{
	uint32_t named = named_registers(item);
	unsigned named_spills = 0;

	write_captures(writer, (size_t)(item - writer->items), false);
	for (enum reg reg = R9; reg <= R11; reg++)
		named_spills |= named >> reg & 1 ? spill_bit(reg) : 0;

	/* An indirect branch would only borrow TARGET again. */
	bool is_done = writer->captured == writer->trace->captures.count;
	unsigned kept = is_indirect(step_branch(item->step)) ? spill_bit(TARGET) : 0;

	give_back_some(writer, named_spills | (is_done ? SCRATCH_SPILLS & ~kept : 0));
}

void write_trace_after(struct writer *writer, const struct instruction *item)
{
	write_captures(writer, (size_t)(item - writer->items), true);
	if (writer->captured == writer->trace->captures.count)
		give_back_some(writer, SCRATCH_SPILLS);
}
