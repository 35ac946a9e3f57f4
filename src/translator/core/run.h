/* Reading ahead in the program, to choose what to translate together. Under the lock. */
#pragma once

#include "translator/core/block.h"

enum {
	RUN_LIMIT = 64,
	FOLLOW_LIMIT = 3,
	INSTRUCTION_LIMIT = 15, /* bytes */
	DECODE_SLACK = 32,
	FETCH_BYTES = 128,
};

struct instruction {
	uint64_t pc;
	uint64_t target;      /* of a direct branch; of an indirect one if it is known, or 0 */
	const uint8_t *bytes; /* in the run's copy */
	struct step step;
	uint8_t form;
	uint8_t variant;    /* the architecture's. A branch that has one is never a side exit */
	uint8_t detail[12]; /* the architecture's */
};

/* Instructions that follow each other in memory. */
struct piece {
	uint64_t start;
	uint64_t end;
	uint64_t slot; /* where the branch to it found its address, or 0 */
	size_t copy;   /* its offset in the run's `code` */
};

struct run {
	size_t count;
	uint64_t block_starts; /* a bit for each item that must start a block */
	size_t block_steps;    /* this and the next two are from the rules */
	size_t block_bytes;
	bool pairs_calls;
	bool checked; /* it may change unseen, so each block compares its bytes before it runs */
	uint64_t last_slot; /* where its last step, an indirect branch, found its target; or 0 */
	size_t piece_count;
	struct piece pieces[FOLLOW_LIMIT + 1];
	struct instruction items[RUN_LIMIT];

	/* A copy, so that a fault or another thread cannot surprise us. */
	uint8_t code[RUN_LIMIT * INSTRUCTION_LIMIT + (FOLLOW_LIMIT + 2) * FETCH_BYTES +
		     DECODE_SLACK];
};

struct fault {
	int signal;
	int code;
	uint64_t address;
};

/* Why the first instruction cannot be run from the cache. */
struct refusal {
	enum obstacle obstacle;
	uint64_t untouched; /* if there is no obstacle: an address for run_touch_page() */
	struct fault fault; /* if there is neither */
};

/* True once, when the program has come to be a large one; see block.h. */
bool run_style_changes(void);

/* With `alone`, the run is one block, and no hook is at its start. */
bool run_read(struct run *run, uint64_t pc, bool alone, struct refusal *refusal);

/* The end of the longest block that may start at `first`. */
size_t run_block_end(const struct run *run, size_t first);

/* The conditional branch at `pc` has been taken, so it is to end its block from now on. */
void run_note_taken(uint64_t pc);

/*
 * With process.pages_may_wait, reading a page may wait for another thread of the program, which may
 * need the lock. So the thread first waits for the page here, without it.
 */
void run_touch_page(struct thread *thread, uint64_t address);

/* The program is about to run, and may drop the pages that were touched. */
static inline void run_forget_pages(struct thread *thread)
{
	thread->touched[0] = thread->touched[1] = 0;
}
