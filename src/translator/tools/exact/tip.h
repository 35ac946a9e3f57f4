/*
 * The tip of a shadow stack, for quick.c alone. It pushes and pops as frames.h would, but with what
 * changes kept in registers, and with clocks that come from the crossings.
 *
 * Most calls end within a run of crossings, so the frame of a function that is not yet open is only
 * sketched: its flags are set, but its arc is not opened. Such frames are the topmost, and are
 * finished before anything looks at an arc's state.
 */
#pragma once

#include "translator/tools/exact/frames.h"
#include "translator/tools/exact/odometer.h"

#define USUALLY(condition) __builtin_expect(!!(condition), 1)

/* An arc that has only a reading of the odometer for its clocks has its state where tally is blind.
 */
enum {
	BY_READING = SUM_COUNT
};

struct tip {
	bool is_light; /* a constant, so that each kind gets code of its own */
	struct profiler *profiler;
	const struct trip *trip; /* if it is not light */
	uint64_t start;          /* if it is: the clock when the log began */
	bool *is_entered;
	struct frame *top;
	struct frame *last;
};

/* A light profile's is the trace's head, whose low bits only ever rise. */
FOLDED uint64_t reading_at(const struct tip *tip, const struct crossing *at)
{
	return tip->is_light ? at->trace_head : ((const uint64_t *)at->trace_head)[-1];
}

FOLDED uint64_t steps_of(uint64_t trace_head)
{
	return (uint64_t)((int64_t)trace_head >> CLOCK_SHIFT);
}

/* What an open arc keeps of a reading. */
FOLDED uint64_t grains_at(const struct tip *tip, uint64_t reading)
{
	return tip->is_light ? tip->start + steps_of(reading) : reading;
}

FOLDED unsigned state_for(const struct tip *tip, unsigned sum)
{
	return 1U << (sum + (tip->is_light ? 0 : BY_READING));
}

FOLDED void add_cost(const struct tip *tip, struct arc_row *arc, unsigned sum, uint64_t from,
		     uint64_t to)
{
	if (tip->is_light)
		*arc_sum(arc, sum, 1) += steps_of(to - from);
	else
		trip_add(tip->trip, from, to, arc_sum(arc, sum, WIDTH_OF_CACHES));
}

FOLDED void count_call(const struct tip *tip, struct arc_row *arc)
{
	arc->calls += tip->is_light || tip->profiler->is_counting;
}

/* Those that have only a reading are the newest. */
static inline void give_clocks(const struct trip *trip, struct arc_row *arc)
{
	for (; arc && arc->state >> BY_READING; arc = arc->opened_before) {
		trip_set_clocks(trip, arc->grains[0], arc->grains);
		atomic_signal_fence(memory_order_release);
		arc->state >>= BY_READING;
	}
}

FOLDED void open_arc(const struct tip *tip, struct arc_row *arc, unsigned state, uint64_t reading)
{
	arc->grains[0] = grains_at(tip, reading);
	arc->opened_before = tip->profiler->newest_open;
	tip->profiler->newest_open = arc;
	atomic_signal_fence(memory_order_release);
	arc->state = (uint16_t)state;
}

FOLDED void finish_frame(const struct tip *tip, struct frame *frame, unsigned marks)
{
	struct arc_row *arc = frame->arc;

	frame->address = arc->address;
	frame->gate = arc->gate;
	frame->marks = marks;
	if (marks & FRAME_JUMPED) {
		frame->saved = arc->last_frame;
		arc->last_frame = (uint32_t)(frame - tip->profiler->stack->frames);
	}
}

FOLDED void finish_sketches(const struct tip *tip)
{
	struct frame *frame = tip->top;

	while (frame->marks & FRAME_SKETCHED)
		frame--;
	while (frame++ != tip->top) {
		unsigned entering =
			frame->marks & FRAME_ENTERS_FILE ? state_for(tip, SUM_ENTERING) : 0;

		open_arc(tip, frame->arc, state_for(tip, SUM_OUTERMOST) | entering, frame->began);
		finish_frame(tip, frame, (frame->marks & FRAME_JUMPED) | FRAME_OPENED);
	}
}

/* Around a use of frames.h. */
FOLDED void put_down(const struct tip *tip, uint64_t reading)
{
	finish_sketches(tip);
	tip->profiler->stack->top = tip->top;
	if (tip->is_light) {
		tip->profiler->book->clocks[0] = grains_at(tip, reading);
		return;
	}
	trip_set_clocks(tip->trip, reading, tip->profiler->book->clocks);
	give_clocks(tip->trip, tip->profiler->newest_open);
}

FOLDED void pick_up(struct tip *tip)
{
	tip->top = tip->profiler->stack->top;
	tip->last = tip->profiler->stack->last;
}

/* For an arc that ends at the next crossing. */
FOLDED void pass_through(const struct tip *tip, struct arc_row *arc, const struct crossing *at)
{
	uint64_t from = reading_at(tip, at), to = reading_at(tip, at + 1);

	count_call(tip, arc);
	if (USUALLY(!tip->is_entered[arc->function])) {
		add_cost(tip, arc, SUM_OUTERMOST, from, to);
	} else {
		finish_sketches(tip);
		if (!arc->state)
			add_cost(tip, arc, SUM_NESTED, from, to);
	}
	if (!USUALLY(tip->is_entered[arc->file]))
		add_cost(tip, arc, SUM_ENTERING, from, to);
}

__attribute__((noinline)) static void close_by_clocks(struct profiler *profiler,
						      const struct trip *trip, struct arc_row *arc,
						      uint64_t reading)
{
	trip_set_clocks(trip, reading, profiler->book->clocks);
	arc_close(profiler, arc, BY_CROSSING, WIDTH_OF_CACHES);
}

FOLDED void add_since_opening(const struct tip *tip, struct arc_row *arc, unsigned sum,
			      uint64_t reading)
{
	if (tip->is_light)
		*arc_sum(arc, sum, 1) += grains_at(tip, reading) - arc->grains[0];
	else
		add_cost(tip, arc, sum, arc->grains[0], reading);
}

FOLDED void close_arc(const struct tip *tip, struct arc_row *arc, uint64_t reading)
{
	unsigned state = arc->state;

	if (!tip->is_light && !(state >> BY_READING)) {
		close_by_clocks(tip->profiler, tip->trip, arc, reading);
		return;
	}
	tip->profiler->newest_open = arc->opened_before;
	arc->state = 0;
	atomic_signal_fence(memory_order_release);
	if (state & state_for(tip, SUM_ENTERING)) {
		add_since_opening(tip, arc, SUM_ENTERING, reading);
		tip->is_entered[arc->file] = false;
	}
	if (state & state_for(tip, SUM_NESTED)) {
		add_since_opening(tip, arc, SUM_NESTED, reading);
		return;
	}
	add_since_opening(tip, arc, SUM_OUTERMOST, reading);
	tip->is_entered[arc->function] = false;
}

FOLDED bool enters_file(const struct tip *tip, const struct arc_row *arc)
{
	if (USUALLY(tip->is_entered[arc->file]))
		return false;
	return tip->is_entered[arc->file] = true;
}

/* There is room for it. */
FOLDED void push(struct tip *tip, struct arc_row *arc, const struct crossing *at,
		 uint64_t return_address, unsigned marks)
{
	struct frame *frame = tip->top + 1;

	count_call(tip, arc);
	frame->slot = at->sp;
	frame->return_address = return_address;
	frame->arc = arc;
	if (USUALLY(!tip->is_entered[arc->function])) {
		tip->is_entered[arc->function] = true;
		frame->began = reading_at(tip, at);
		frame->marks = marks | FRAME_SKETCHED;
		if (enters_file(tip, arc))
			frame->marks |= FRAME_ENTERS_FILE;
	} else {
		finish_sketches(tip);
		finish_frame(tip, frame, marks | (arc->state ? 0 : FRAME_OPENED));
		if (!arc->state)
			open_arc(tip, arc,
				 state_for(tip, SUM_NESTED) |
					 (enters_file(tip, arc) ? state_for(tip, SUM_ENTERING) : 0),
				 reading_at(tip, at));
	}
	tip->top = frame;
}

FOLDED void end_sketch(const struct tip *tip, const struct frame *frame, uint64_t reading)
{
	add_cost(tip, frame->arc, SUM_OUTERMOST, frame->began, reading);
	tip->is_entered[frame->arc->function] = false;
}

FOLDED void end_frame(const struct tip *tip, const struct frame *frame, uint64_t reading)
{
	unsigned marks = frame->marks;

	if (marks & FRAME_ENTERS_FILE) {
		add_cost(tip, frame->arc, SUM_ENTERING, frame->began, reading);
		tip->is_entered[frame->arc->file] = false;
	}
	if (marks & FRAME_SKETCHED) {
		end_sketch(tip, frame, reading);
		return;
	}
	if (marks & FRAME_OPENED)
		close_arc(tip, frame->arc, reading);
	if (marks & FRAME_JUMPED)
		frame->arc->last_frame = frame->saved;
}

FOLDED void pop_level(struct tip *tip, const struct crossing *at)
{
	if (USUALLY(tip->top->marks == FRAME_SKETCHED)) {
		end_sketch(tip, tip->top--, reading_at(tip, at));
		return;
	}
	do
		end_frame(tip, tip->top, reading_at(tip, at));
	while ((tip->top--)->marks & FRAME_JUMPED);
}
