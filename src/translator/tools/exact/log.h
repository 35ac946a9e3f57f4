/* Working through a thread's log of crossings. Its book is open, and held. */
#pragma once

#include "model/model.h"
#include "translator/tools/exact/profiler.h"

/* For a thread whose log is not in use. */
void log_start(struct profiler *profiler);

/* For a light profile's log that is empty: the trace's head is to be its clock from now on. */
void log_start_clock(struct profiler *profiler);

/* For a log that is empty: what its first crossing is to find noted. Returns what was. */
enum stack_load log_swap_load(struct profiler *profiler, enum stack_load load);

/* Adds what translated code would have, for a thread that stands just past the crossing. */
void log_append(struct profiler *profiler, uint32_t label);

/* In a profile that is not light: takes those up to a place in the trace. */
void log_take_until(struct profiler *profiler, uint64_t trace_head);

/* The same for a routine to call after a block, which usually ends in a crossing of that kind. */
typedef void log_taker(struct model *model, const uint64_t *next_entry);
log_taker *log_taker_for(enum crossing_kind kind);

/* Takes all that are left, and starts the log again. A light profile's clock comes up to date. */
void log_drain(struct profiler *profiler);
