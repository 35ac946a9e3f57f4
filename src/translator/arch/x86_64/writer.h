/* Writing one block: its code, and the marks that say what state the program is in. */
#pragma once

#include "translator/arch/x86_64/emitter.h"
#include "translator/core/cache.h"
#include "translator/core/tool.h"

struct writer {
	struct emitter out;
	uint8_t *start;
	struct block *block;
	struct mark state;
	struct mark *last_mark;
	struct mark *marks_end;
	struct turn *next_turn;
	bool overflowed; /* it has passed a limit, and what is written is to be dropped */

	/* For a process that is traced. */
	unsigned kept;                  /* TRACE_HEAD's bit, which give_back() leaves; or 0 */
	const struct trace_plan *trace; /* NULL unless this block is */
	const struct instruction *items;
	size_t captured;
	bool checks_room_late; /* with its run probes */
	uint8_t *stop_jump;    /* of a crossing, until write_crossing_stop() lands it */
	struct mark state_at_stop;
};

static inline void writer_begin(struct writer *writer, struct block *block)
{
	*writer = (struct writer){ .out = { block_code(block) },
				   .start = block_code(block),
				   .block = block,
				   .last_mark = block_marks(block),
				   .marks_end = block_marks(block) + BLOCK_MARK_LIMIT,
				   .next_turn = block_turns(block),
				   .kept = process.wants.trace ? spill_bit(TRACE_HEAD) : 0 };
	writer->state.spilled = writer->kept & UINT8_MAX;
	*writer->last_mark = writer->state;
}

static inline size_t writer_offset(const struct writer *writer)
{
	return (size_t)(writer->out.at - writer->start);
}

/* False if the block has passed a limit. */
static inline bool writer_end(struct writer *writer)
{
	if (writer->overflowed || writer_offset(writer) >= BLOCK_BYTE_LIMIT)
		return false;
	writer->block->mark_count = (uint8_t)(writer->last_mark + 1 - block_marks(writer->block));
	cache.code_end = writer->out.at;
	return true;
}

/* Says that `state` holds from here on; with `copying`, for as long as steps are copied. */
static inline void put_mark(struct writer *writer, bool copying)
{
	size_t offset = writer_offset(writer);
	struct mark *mark = writer->last_mark + (writer->last_mark->offset != offset);
	struct mark state = writer->state;

	if (offset >= BLOCK_BYTE_LIMIT || mark == writer->marks_end) {
		writer->overflowed = true;
		return;
	}
	state.offset = offset % BLOCK_BYTE_LIMIT;
	state.copying = copying;
	*mark = writer->state = state;
	writer->last_mark = mark;
}

static inline void mark_state(struct writer *writer)
{
	put_mark(writer, false);
}

/* Comes before any code that is not a copy of a step. */
static inline void stop_copying(struct writer *writer)
{
	if (writer->state.copying)
		mark_state(writer);
}

static inline void set_position(struct writer *writer, size_t position)
{
	writer->state.position = position & 0x3fU;
}

static inline void finish_step(struct writer *writer)
{
	writer->state.position++;
	mark_state(writer);
}

static inline void finish_probe(struct writer *writer)
{
	writer->state.probed++;
	mark_state(writer);
}

static inline void skip_probes_before(struct writer *writer, size_t index)
{
	writer->state.probed = index & 7U;
}

static inline bool has_taken_probes(const struct block *block)
{
	return block_taken_probes_end(block) > block->run_probes;
}

/* All steps are done. */
static inline void stand(struct writer *writer, enum stance stance)
{
	set_position(writer, writer->block->step_count);
	writer->state.stance = stance & 3U;
	mark_state(writer);
}

/* Frees a register for the translator's use, unless it is free already. */
FOLDED void borrow(struct writer *writer, enum reg reg)
{
	if (writer->state.spilled & spill_bit(reg))
		return;
	stop_copying(writer);
	emit_store(&writer->out, at_spill(reg), reg);
	writer->state.spilled |= spill_bit(reg) & UINT8_MAX;
	mark_state(writer);
}

/* Restores borrowed registers, by their bits; TARGET last, since it may hold where the program is.
 */
static inline void give_back_some(struct writer *writer, unsigned spilled)
{
	spilled &= writer->state.spilled;
	if (!spilled)
		return;
	stop_copying(writer);
	for (unsigned rest = spilled & ~spill_bit(TARGET); rest; rest &= rest - 1) {
		enum reg reg = spilled_register((unsigned)__builtin_ctz(rest) & 7);

		emit_load(&writer->out, reg, at_spill(reg));
	}
	if (spilled & spill_bit(TARGET))
		emit_load(&writer->out, TARGET, at_spill(TARGET));
	writer->state.spilled &= ~spilled & UINT8_MAX;
	mark_state(writer);
}

static inline void give_back(struct writer *writer)
{
	give_back_some(writer, ~writer->kept);
}

/* A jump that the core will aim. */
FOLDED void write_link(struct writer *writer, unsigned opcode, enum link link)
{
	writer->block->link_ends[link] =
		(uint16_t)(emit_jump(&writer->out, opcode) - writer->start);
}

/* A jump out of the cache, which tells the dispatcher where it was. An alarm goes on behind it. */
static inline void write_exit(struct writer *writer, unsigned opcode, enum exit_kind kind)
{
	uint8_t *start = writer->out.at;
	uint8_t *end = emit_jump(&writer->out, opcode);
	bool goes_on = kind == EXIT_ALARM;

	arch_aim_jump(end, cache_new_stub(kind, (uint32_t)((goes_on ? end : start) - cache.code)));
}

static inline void note_indirect_branch(struct writer *writer)
{
	emit_store_constant(&writer->out, NARROW, AT_THREAD(last_indirect),
			    block_number(writer->block));
}

/* In relocate.c: any instruction but a branch; and the target of an indirect one, into TARGET. */
void write_copy(struct writer *writer, const struct instruction *item);
void write_target_load(struct writer *writer, const struct instruction *item);

/* In lookup.c. With the target in TARGET, which is borrowed, as is %rcx. */
void write_lookup(struct writer *writer);

/* Whether a thread at this address, outside the cache, is looking for its way back in. */
bool lookup_is_at(uint64_t address);

/* A routine that takes the stack pointer back from %rcx, and then looks TARGET up. */
const uint8_t *lookup_after_return(void);

/* Sets %rcx to TARGET less a constant, in one of two lengths, which the second tells apart. */
void write_difference(struct emitter *out, uint64_t constant);
size_t difference_size(const uint8_t *code);

/* In returns.c. */
void returns_start(void);

/* The call's own push and jump follow the first; its result goes to the second, after them. */
uint8_t *write_paired_call(struct writer *writer, uint64_t return_address, bool indirect);
void write_arrival(struct writer *writer, uint8_t *returned);

/* Before and after the return address is taken into TARGET. It and %rcx are borrowed. */
void write_way_back_search(struct emitter *out);
void write_paired_return(struct writer *writer);

/* In tracing.c. The last two leave no register borrowed that the step names. */
void write_head_taking(struct writer *writer); /* if a step has needed its register */
void write_trace_start(struct writer *writer);
void write_trace_before(struct writer *writer, const struct instruction *item);
void write_trace_after(struct writer *writer, const struct instruction *item);

/* In crossings.c. The second leaves %rcx borrowed, and the third follows the jump after it. */
void write_stack_load(struct writer *writer);
void write_crossing(struct writer *writer, struct probe probe);
void write_crossing_stop(struct writer *writer);

/* In probes.c. The first two may leave %rcx borrowed. */
struct probe_place {
	size_t position; /* before this step */
	bool flags_are_dead;
	enum reg dead_register;
	const struct instruction *rehearsed; /* the step, if it is to run before the probes too */
};

void write_run_probes(struct writer *writer, struct probe_place place);
void write_taken_probes(struct writer *writer);
struct probe_place choose_probe_place(const struct block *block, const struct instruction *items,
				      bool checks_room);
void write_code_check(struct writer *writer, const struct instruction *items);

/* In tracing.c. The second may leave %rcx borrowed. */
bool can_check_room_before(const struct instruction *item);
void write_room_check(struct writer *writer, struct probe_place place);
