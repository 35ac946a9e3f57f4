/* Writing one block: its code, and the marks that say what state the program is in. */
#pragma once

#include "soft/x86_64/cache.h"
#include "soft/x86_64/run.h"

struct writer {
	struct emitter *out;
	struct block *block;
	struct mark state;
	size_t mark_count;
	struct mark marks[BLOCK_MARK_LIMIT];
};

static inline void writer_put_mark(struct writer *writer)
{
	struct mark *last = &writer->marks[writer->mark_count - 1];

	writer->state.offset = (uint32_t)(writer->out->at - block_code(writer->block)) & 0xfff;
	if (last->offset != writer->state.offset)
		last = &writer->marks[writer->mark_count++];
	*last = writer->state;
}

/* Says that `state` holds from here on. */
static inline void mark_state(struct writer *writer)
{
	writer->state.copying = false;
	writer_put_mark(writer);
}

/* Comes before any code that is not a copy of a step. */
static inline void stop_copying(struct writer *writer)
{
	if (writer->state.copying)
		mark_state(writer);
}

static inline void finish_step(struct writer *writer)
{
	writer->state.position++;
	mark_state(writer);
}

/* Frees a register for the translator's use, unless it is free already. */
static inline void borrow(struct writer *writer, enum reg reg)
{
	if (writer->state.spilled & spill_bit(reg))
		return;
	stop_copying(writer);
	emit_store(writer->out, at_spill(reg), reg);
	writer->state.spilled |= spill_bit(reg) & UINT8_MAX;
	mark_state(writer);
}

/* Restores the borrowed registers; TARGET last, since it may hold where the program is. */
static inline void give_back(struct writer *writer)
{
	if (!writer->state.spilled)
		return;
	for (enum reg reg = RAX; reg <= TARGET; reg++)
		if (writer->state.spilled & spill_bit(reg))
			emit_load(writer->out, reg, at_spill(reg));
	writer->state.spilled = 0;
	mark_state(writer);
}

/* A jump out of the cache, which tells the dispatcher where it was. */
static inline void write_exit(struct writer *writer, unsigned opcode, unsigned kind)
{
	uint8_t *start = writer->out->at;
	uint8_t *end = emit_jump(writer->out, opcode);
	uint8_t *place = kind == EXIT_OVERFLOW ? end : start;

	aim_jump(end, cache_new_stub(kind, (uint32_t)(place - cache.code)));
}

/* In relocate.c: any instruction but a branch; and the target of an indirect one, into TARGET. */
void write_copy(struct writer *writer, const struct fetched *item);
void write_target_load(struct writer *writer, const struct fetched *item);

/* In instrument.c. */
struct counter_place {
	size_t position; /* before this step */
	bool flags_are_dead;
	enum reg dead_register;
	const struct fetched *rehearsed; /* the step, if it is to run before the counter too */
};

struct counter_place choose_counter_place(const struct fetched *items, size_t count);
void write_block_counter(struct writer *writer, struct counter_place place);
void write_taken_counter(struct writer *writer);
void write_ring_record(struct writer *writer);
void write_code_check(struct writer *writer, const struct fetched *items, size_t count);
