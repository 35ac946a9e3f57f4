/* What steps do to the caches, and what that costs. */
#pragma once

#include "model/model.h"

/* One line of code. */
void memory_fetch(struct model *model, struct spot at, uint64_t line);

/* One access, of a `kind` of enum use_kind. */
void memory_use(struct model *model, struct spot at, uint64_t address, unsigned reach,
		unsigned kind);

/* The same for one that is no hint, and quicker where a miss is likely. */
void memory_use_missing(struct model *model, struct spot at, uint64_t address, unsigned reach,
			unsigned kind);

/* In steps.c. A gather, or as much of a step that repeats as its words say. */
void memory_run_compound(struct model *model, struct spot at);

/* Fetches a unit's first steps, and makes their accesses. */
void memory_run_steps(struct model *model, const uint64_t *entry, size_t step_count);

/* In usual.c: the first two, where a miss is likely. A fetch leaves `next_use` to its caller. */
bool model_is_usual(const struct model_options *options);
void usual_fetch(struct model *model, struct spot at, uint64_t line);
void usual_use(struct model *model, struct spot at, uint64_t address, unsigned reach,
	       unsigned kind);

/* In backlog.c: the first two, for a model with a backlog. Its units have no hints. */
void backlog_fetch(struct model *model, struct spot at, uint64_t line);
void backlog_use(struct model *model, struct spot at, uint64_t address, unsigned reach,
		 unsigned kind);

/* The same, and quicker where a miss is likely. */
void backlog_use_missing(struct model *model, struct spot at, uint64_t address, unsigned reach,
			 unsigned kind);

/* If it is plain that the access lies in one line, and that this is missing, it is taken in. */
FOLDED bool memory_misses_at_once(struct model *model, struct first_shape shape, uint64_t address,
				  unsigned reach)
{
	uint64_t mask = shape.line_mask;

	return (address & mask) + reach <= mask && !alias_covers(model->options.alias, address) &&
	       first_level_misses_at_once(&model->data, shape, address & ~mask, model->next_use++);
}

static inline uint64_t model_step_number(const struct model *model, struct spot at)
{
	return history_place(&model->history, at.entry) * UNIT_STEP_LIMIT + at.position;
}

/* One that loads and then stores misses only once. */
static inline bool model_misses_as_load(const struct model *model, unsigned kind)
{
	return (kind & (USE_LOADS | model->options.modifies_as_store * USE_STORES)) == USE_LOADS;
}
