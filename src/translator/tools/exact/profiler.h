/*
 * One thread's share of an exact profile. Its crossings are logged as it runs, and worked through
 * later, against a shadow of its stack, into the arcs of its book.
 *
 * A *light* profile is of instructions alone. The trace's head only counts them, and the counters
 * say where they ran. Any other is kept as the trace goes through the models. A crossing then has
 * its place in the trace, and is taken when the models have come to that; or later, in a profile
 * of the caches alone, which has an odometer.
 */
#pragma once

#include "translator/core/tool.h"
#include "translator/tools/exact/measures.h"
#include "translator/tools/exact/stacks.h"

enum {
	LOG_SIZE = 1536,
	CHARGE_LIMIT = 64,
};

/* What the models have found at a step, on its way to the step's row. */
struct charge {
	const struct unit *unit;
	uint64_t grains;
	uint32_t site;
	uint8_t position;
	uint8_t column;
};

struct profiler {
	struct thread *thread;
	struct book *book;
	char *rows;
	uint32_t *buckets; /* this and the next are kept for the next thread to have this part */
	char *waste;       /* where routines add what is not collected */
	bool *is_entered;  /* for each function and each file: whether an arc into it is open */
	struct stack *stack;
	struct arc_row *newest_open; /* the open arcs are a list, through opened_before */
	struct crossing *cursor;     /* the next to take from the log */
	struct model *model;         /* while it runs */

	bool is_open; /* the book */
	bool is_light;
	bool collects;      /* as far as requests go */
	bool is_toggled;    /* by the functions that are open */
	bool is_counting;   /* what comes of those two, and of the program's instrumenting */
	enum ending ending; /* that closes the book */
	uint32_t program;
	uint32_t ordinal;
	uint32_t flag_count;
	uint32_t homes_epoch;
	uint32_t instrumenting_epoch;
	uint64_t dumped_at; /* by the clock of blocks */
	size_t charge_count;
	struct charge charges[CHARGE_LIMIT];
	_Alignas(THREAD_PART_ALIGNMENT) struct crossing log[LOG_SIZE + 1];
};

extern int32_t profiler_offset;

static inline struct profiler *profiler_of(const struct thread *thread)
{
	return thread_part(thread, profiler_offset);
}

/* Around all that changes the book. */
void profiler_hold(const struct profiler *profiler);

static inline void profiler_release(const struct profiler *profiler)
{
	atomic_store_explicit(&profiler->book->holder, HELD_BY_NONE, memory_order_release);
}

/* Once the thread has a slot, and stands where it is to go on. */
void profiler_open(struct profiler *profiler);

/* tally takes what the book holds. */
void profiler_close(struct profiler *profiler);

/* A program's first thread, and the making of others. */
void profiler_first(struct thread *thread);
void profiler_bearing(struct thread *thread, struct thread *child, bool is_process);
void profiler_bereft(struct thread *gone);
void profiler_born(struct thread *thread, struct birth birth);
