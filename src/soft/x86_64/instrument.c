/* The code that is added to the program's: counters, branch records and checks for changes. */
#include "soft/x86_64/counters.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/writer.h"

/*
 * A counter is one instruction where the flags are about to be overwritten, and three where a
 * register is; otherwise it takes five. A fault must show the program's own flags and registers,
 * so a comparison with memory is made twice: once to fault, and again after the counter.
 */
struct counter_place choose_counter_place(const struct fetched *items, size_t count)
{
	struct counter_place place = { count - 1, false, NO_REGISTER };
	bool has_rcx_anyway =
		process.settings.sampler_count || is_indirect(items[count - 1].is.branch);

	for (size_t i = count; i-- > 0;) {
		const struct instruction *is = &items[i].is;

		if (is->sets_flags && !is->loads)
			return (struct counter_place){ i, true, NO_REGISTER };
		if (is->only_compares)
			place = (struct counter_place){ i, true, NO_REGISTER, &items[i] };
		else if (is->overwritten != NO_REGISTER && !place.flags_are_dead && !has_rcx_anyway)
			place = (struct counter_place){ i, false, is->overwritten };
	}
	return place;
}

static struct address at_counter(uint32_t site)
{
	return at_thread(sizeof(struct thread) + site * sizeof(int64_t));
}

static void decrement_through(struct emitter *out, uint32_t site, enum reg reg)
{
	emit_load(out, reg, at_counter(site));
	emit_lea(out, reg, at_register(reg, -1));
	emit_store(out, at_counter(site), reg);
}

/* A counter runs out when it goes below zero. jrcxz is the one test that needs no flags. */
static void write_test_of_rcx(struct writer *writer)
{
	if (!process.settings.sampler_count)
		return;
	emit_lea(writer->out, RCX, at_register(RCX, 1));

	uint8_t *ran_out = emit_short_jump(writer->out, OPCODE_JRCXZ);
	uint8_t *carry_on = emit_short_jump(writer->out, OPCODE_JMP_SHORT);

	land_jump(writer->out, ran_out);
	write_exit(writer, OPCODE_JMP, EXIT_OVERFLOW);
	land_jump(writer->out, carry_on);
}

/* It may leave %rcx borrowed. */
void write_block_counter(struct writer *writer, struct counter_place place)
{
	uint32_t site = writer->block->site;
	bool borrows = !place.flags_are_dead && place.dead_register == NO_REGISTER;

	if (place.rehearsed)
		write_copy(writer, place.rehearsed);
	stop_copying(writer);
	if (borrows)
		borrow(writer, RCX);
	if (place.flags_are_dead)
		emit_decrement(writer->out, at_counter(site));
	else
		decrement_through(writer->out, site, borrows ? RCX : place.dead_register);
	writer->state.position = place.position & 0x3fU;
	writer->state.counted = true;
	mark_state(writer);
	if (borrows)
		write_test_of_rcx(writer);
	else if (process.settings.sampler_count)
		write_exit(writer, OPCODE_JCC | CONDITION_SIGN, EXIT_OVERFLOW);
}

void write_taken_counter(struct writer *writer)
{
	borrow(writer, RCX);
	decrement_through(writer->out, counters_taken_site(block_number(writer->block)), RCX);
	writer->state.owes_count = false;
	mark_state(writer);
	write_test_of_rcx(writer);
}

/* The head wraps around by being read as a byte or a word. */
void write_ring_record(struct writer *writer)
{
	struct emitter *out = writer->out;
	struct ring_shape shape = ring_shape();
	struct address from = AT_THREAD(ring_from), to = AT_THREAD(ring_to);

	from.index = to.index = RCX;
	from.shift = to.shift = shape.shift;
	borrow(writer, RCX);
	emit_access(out, NARROW, shape.byte_head ? OPCODE_LOAD_BYTE : OPCODE_LOAD_WORD, RCX,
		    AT_THREAD(ring_head));
	emit_store_constant(out, WIDE, from, block_number(writer->block));
	if (writer->state.stance == AT_REGISTER)
		emit_store(out, to, TARGET);
	emit_access(out, NARROW, OPCODE_LEA, RCX, at_register(RCX, shape.stride));
	emit_access(out, NARROW, OPCODE_STORE, RCX, AT_THREAD(ring_head));
	writer->state.owes_record = false;
	mark_state(writer);
}

/* Leaves %rcx zero if `size` bytes at `address` are still `expected`. */
static void write_comparison(struct emitter *out, uint64_t address, const uint8_t *expected,
			     size_t size)
{
	uint64_t value = 0;
	enum opcode load = size == sizeof(uint8_t)    ? OPCODE_LOAD_BYTE
			   : size == sizeof(uint16_t) ? OPCODE_LOAD_WORD
						      : OPCODE_LOAD;

	memcpy(&value, expected, size);
	emit_move_constant(out, RAX, address);
	emit_access(out, size == sizeof(uint64_t) ? WIDE : NARROW, load, RAX, at_register(RAX, 0));
	emit_move_constant(out, RCX, -value);
	emit_lea(out, RCX, at_sum(RCX, RAX));
}

/* The pieces overlap rather than overrun, since data that changes may lie beside the code. */
void write_code_check(struct writer *writer, const struct fetched *items, size_t count)
{
	uint8_t bytes[BLOCK_STEP_LIMIT * INSTRUCTION_LIMIT];
	size_t size = 0, piece = sizeof(uint64_t);

	for (size_t i = 0; i < count; size += items[i++].is.length)
		memcpy(bytes + size, items[i].bytes, items[i].is.length);
	while (piece > size)
		piece /= 2;
	borrow(writer, RAX);
	borrow(writer, RCX);

	uint8_t *stale = cache_new_stub(EXIT_STALE, (uint32_t)(writer->out->at - cache.code));

	for (size_t done = 0; done < size; done += piece) {
		size_t offset = MIN(done, size - piece);

		write_comparison(writer->out, items[0].pc + offset, bytes + offset, piece);

		uint8_t *same = emit_short_jump(writer->out, OPCODE_JRCXZ);

		aim_jump(emit_jump(writer->out, OPCODE_JMP), stale);
		land_jump(writer->out, same);
	}
	give_back(writer);
}
