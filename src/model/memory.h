/* What steps do to the caches, one at a time and in order: the slow way, for those that miss. */
#pragma once

#include "model/model.h"

/* The accesses that a touch stands for. */
void memory_run_touch(struct model *model, const uint64_t *entry, const struct access *touch);

/* Fetches a unit's first steps, and makes their accesses. */
void memory_run_steps(struct model *model, const uint64_t *entry, size_t step_count);

/* As much of a step that repeats as its words say. */
void memory_run_repeat(struct model *model, struct moment at);
