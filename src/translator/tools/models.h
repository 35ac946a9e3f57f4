/* Tracing blocks through the models, for the one client that wants to know what they find. */
#pragma once

#include "translator/core/replay.h"
#include "translator/core/tool.h"
#include "translator/tools/counters.h"

/* A piece of a thread's trace, and the program's registers just after it. */
struct trace_piece {
	uint64_t *words;
	size_t count;
	struct piece_end end;
	const uint64_t *registers;
	uint64_t kernel_ticks; /* of a system call just before it */
};

/* A model's context is its thread. */
struct model_client {
	unsigned events; /* a bit for each enum model_event */
	unsigned parts;
	bool modifies_as_store;
	bool every_block;                      /* is traced, even if the model has no use for it */
	bool always_checks;                    /* for room, so that a piece can end at any block */
	const struct model_listener *listener; /* or NULL */

	/* NULL, or what else than its code a block's label depends on. */
	unsigned (*variant)(const struct block *block);

	/* Under the lock: fills in a new unit's label. */
	void (*label)(const struct unit *unit, const struct block *block, struct site_place place);
	struct routine_report (*report)(const struct unit *unit);

	/* It is to call models_run(). A new model has no `sums`. */
	void (*run)(struct model *model, const struct trace_piece *piece);

	/* These may be NULL. The second says how many words the next piece may have. */
	void (*attach)(struct thread *thread);
	uint64_t (*headroom)(const struct thread *thread);
};

extern const struct model_client *model_client;

/* A client that is a tool itself calls this in place of start(), and passes on the other events. */
extern const struct tool models_tool;
bool models_start(const struct model_client *client);

void models_run(struct model *model, const struct trace_piece *piece);

/* Its next piece finds empty caches. */
void models_drop(struct thread *thread);
