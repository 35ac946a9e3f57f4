/*
 * The code that writes the trace. It changes no live flag. In a process that is traced, TRACE_HEAD
 * is borrowed all through the cache, and is given back only around the steps that name it.
 * Addresses are computed in %r9 or %r10. Only a system call uses any of the three without naming
 * it, so the fields of an instruction tell whether it is safe to hold them.
 */
#include "translator/arch/x86_64/writer.h"

#define SCRATCH_SPILLS (spill_bit(R9) | spill_bit(R10))

enum {
	LIMIT_TO_COMPARE,
	LIMIT_TO_ADD, /* the top byte of its sum with the head is 0 while there is room */
};

void arch_take_trace_head(struct thread *thread)
{
	thread->spills[TRACE_HEAD] = thread->registers[TRACE_HEAD];
	thread->registers[TRACE_HEAD] = (uint64_t)thread->trace_head;
}

void arch_give_trace_head(struct thread *thread)
{
	thread->trace_head = (uint64_t *)thread->registers[TRACE_HEAD];
	thread->registers[TRACE_HEAD] = thread->spills[TRACE_HEAD];
}

bool arch_holds_trace_head(struct mark mark)
{
	return mark.spilled & spill_bit(TRACE_HEAD);
}

void arch_set_trace_limit(struct thread *thread, const uint64_t *limit)
{
	thread->trace_limits[LIMIT_TO_COMPARE] = (uint64_t)limit;
	thread->trace_limits[LIMIT_TO_ADD] = (UINT64_C(1) << 56) - (uint64_t)limit;
}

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

/* In both directions the mark changes with the register, so that it tells where the head is. */
void write_head_taking(struct writer *writer)
{
	if (!writer->kept || arch_holds_trace_head(writer->state))
		return;
	stop_copying(writer);
	emit_store(&writer->out, at_spill(TRACE_HEAD), TRACE_HEAD);
	emit_load(&writer->out, TRACE_HEAD, AT_THREAD(trace_head));
	writer->state.spilled |= writer->kept & UINT8_MAX;
	mark_state(writer);
}

static void write_head_giving(struct writer *writer)
{
	if (!arch_holds_trace_head(writer->state))
		return;
	stop_copying(writer);
	emit_store(&writer->out, AT_THREAD(trace_head), TRACE_HEAD);
	give_back_some(writer, spill_bit(TRACE_HEAD));
}

static void write_room_check_through_rcx(struct writer *writer)
{
	struct emitter *out = &writer->out;

	borrow(writer, RCX);
	emit_load(out, RCX, AT_THREAD(trace_limits[LIMIT_TO_ADD]));
	emit_lea(out, RCX, at_sum(RCX, TRACE_HEAD));
	emit_opcode(out, REX_W, OPCODE_SWAP_BYTES | RCX, 0, 0);
	emit_on_register(out, NARROW, OPCODE_LOAD_BYTE, RCX, RCX);

	uint8_t *has_room = emit_short_jump(out, OPCODE_JRCXZ);

	write_exit(writer, OPCODE_JMP, EXIT_ALARM);
	land_jump(out, has_room);
}

bool can_check_room_before(const struct instruction *item)
{
	return !(named_registers(item) >> TRACE_HEAD & 1);
}

void write_room_check(struct writer *writer, struct probe_place place)
{
	if (!place.flags_are_dead) {
		write_room_check_through_rcx(writer);
		return;
	}
	emit_access(&writer->out, WIDE, OPCODE_COMPARE, TRACE_HEAD,
		    AT_THREAD(trace_limits[LIMIT_TO_COMPARE]));
	set_position(writer, place.position);
	mark_state(writer);
	write_exit(writer, OPCODE_JCC | CONDITION_NOT_BELOW, EXIT_ALARM);
}

static int32_t entry_bytes(const struct writer *writer)
{
	if (!writer->trace->header)
		return (int32_t)writer->trace->advance;
	return (int32_t)((writer->trace->captures.count + 1) * sizeof(uint64_t));
}

void write_trace_start(struct writer *writer)
{
	if (writer->trace->checks_room && !writer->checks_room_late) {
		write_room_check_through_rcx(writer);
		give_back(writer);
	}
	if (writer->trace->stack_load)
		write_stack_load(writer);
	if (writer->trace->header)
		emit_store_constant(&writer->out, WIDE, at_register(TRACE_HEAD, 0),
				    writer->trace->header);
	emit_lea(&writer->out, TRACE_HEAD, at_register(TRACE_HEAD, entry_bytes(writer)));
	finish_probe(writer);
}

static enum reg register_or_none(uint8_t number)
{
	return number == NO_ADDRESS_REGISTER ? NO_REGISTER : number;
}

/* One that is borrowed already, or else the one that can be held longer. */
static enum reg choose_scratch(const struct writer *writer, struct address sum)
{
	uint32_t named = 1U << sum.base | 1U << sum.index;

	if (writer->state.spilled & SCRATCH_SPILLS)
		named |= writer->state.spilled & spill_bit(R9) ? 1U << R10 : 1U << R9;
	for (size_t i = writer->state.position;
	     i < writer->block->step_count && !(named & (1U << R9 | 1U << R10)); i++)
		named |= named_registers(&writer->items[i]);
	return sum.base == R9 || sum.index == R9 || !(named >> R10 & 1) ? R10 : R9;
}

/* Returns the register that it is in. Neither scratch register is held if the form has it. */
static enum reg write_address(struct writer *writer, struct address_form form)
{
	struct emitter *out = &writer->out;
	struct address sum = { register_or_none(form.base), register_or_none(form.index),
			       form.shift, form.addend };
	bool is_bare = sum.index == NO_REGISTER && !form.is_narrow;

	if (is_bare && !form.in_thread_data && sum.base != TRACE_HEAD)
		return sum.base;

	enum reg scratch = choose_scratch(writer, sum), other = scratch == R9 ? R10 : R9;

	borrow(writer, scratch);
	if (sum.base == NO_REGISTER && sum.index == NO_REGISTER) {
		emit_load(out, scratch, AT_THREAD(thread_data));
		return scratch;
	}
	if (sum.base == TRACE_HEAD || sum.index == TRACE_HEAD) {
		emit_load(out, scratch, at_spill(TRACE_HEAD));
		sum.base = sum.base == TRACE_HEAD ? scratch : sum.base;
		sum.index = sum.index == TRACE_HEAD ? scratch : sum.index;
	}
	if (form.has_byte_index) {
		emit_on_register(out, NARROW, OPCODE_LOAD_BYTE, scratch, sum.index);
		sum.index = scratch;
	}
	if (!is_bare || sum.base != scratch)
		emit_access(out, form.is_narrow ? NARROW : WIDE, OPCODE_LEA, scratch, sum);
	if (form.in_thread_data) {
		borrow(writer, other);
		emit_load(out, other, AT_THREAD(thread_data));
		emit_lea(out, scratch, at_sum(scratch, other));
	}
	return scratch;
}

/* vmovdqu, or where VEX cannot name the register, vmovdqu32. */
static void write_vector_store(struct emitter *out, unsigned number, size_t words,
			       int32_t displacement)
{
	unsigned length = (unsigned)__builtin_ctzll(words) - 1;
	unsigned extension =
		(number & 8 ? 0 : 0x80) | 0x40; /* inverted R, X and B, for TRACE_HEAD */
	struct code_bytes code = { 0 };

	if (number < 16 && length < 2) {
		add_byte(&code, VEX3);
		add_byte(&code, extension | 1);
		add_byte(&code, 0x7a | length << 2);
	} else {
		add_byte(&code, EVEX);
		add_byte(&code, extension | (number & 16 ? 0 : 0x10) | 1);
		add_byte(&code, 0x7e);
		add_byte(&code, length << 5 | 8);
	}
	add_byte(&code, 0x7f);
	add_byte(&code, modrm(MOD_LONG_DISPLACEMENT, number, TRACE_HEAD));
	emit(out, code, (uint64_t)displacement, sizeof(displacement));
}

static bool has_capture(const struct writer *writer)
{
	return writer->trace && writer->captured < writer->trace->captures.count;
}

static void write_captures(struct writer *writer, const struct instruction *item, bool after)
{
	while (has_capture(writer)) {
		struct capture capture = writer->trace->captures.items[writer->captured];

		if (writer->items + capture.position != item || capture.after != after)
			return;
		stop_copying(writer);
		write_head_taking(writer);

		int32_t word =
			(int32_t)((writer->captured + 1) * sizeof(uint64_t)) - entry_bytes(writer);

		writer->captured += MAX(capture.vector_words, 1U);
		if (capture.vector_words) {
			write_vector_store(&writer->out, capture.form.index, capture.vector_words,
					   word);
		} else {
			enum reg address = write_address(writer, capture.form);

			emit_store(&writer->out, at_register(TRACE_HEAD, word), address);
		}
	}
}

void write_trace_before(struct writer *writer, const struct instruction *item)
{
	uint32_t named = named_registers(item);
	unsigned named_spills =
		(named >> R9 & 1 ? spill_bit(R9) : 0) | (named >> R10 & 1 ? spill_bit(R10) : 0);

	/* An indirect branch would only borrow TARGET again. */
	unsigned useful = is_indirect(step_branch(item->step)) ? spill_bit(TARGET) : 0;

	give_back_some(writer, named_spills);
	write_captures(writer, item, false);
	give_back_some(writer, named_spills | (has_capture(writer) ? 0 : SCRATCH_SPILLS & ~useful));
	if (named >> TRACE_HEAD & 1)
		write_head_giving(writer);
}

void write_trace_after(struct writer *writer, const struct instruction *item)
{
	size_t before = writer->captured;

	write_captures(writer, item, true);
	if (writer->captured > before && writer->trace->leaves_after_repeats)
		write_exit(writer, OPCODE_JMP, EXIT_ALONE);
	if (!has_capture(writer))
		give_back_some(writer, SCRATCH_SPILLS);
}
