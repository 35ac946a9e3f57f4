/*
 * Pushing and popping frames, and with them opening and closing arcs. Only the outermost frame of
 * an arc opens it, so recursion is counted once, and arcs close in the reverse of their order.
 * `width` is measures_width(); where that is a constant, the loops fold away.
 */
#pragma once

#include "translator/tools/exact/rows.h"
#include "translator/tools/exact/steering.h"

enum {
	NEARBY = 1024, /* V8 rebuilds frames within so many bytes, and no stack is smaller */
	ARC_ACTIONS = ACTION_TOGGLE | ACTION_ZERO_BEFORE | ACTION_DUMP_BEFORE | ACTION_DUMP_AFTER,
};

/* An arc also opens and closes as its stack is taken up and left. */
enum occasion_kind {
	BY_CROSSING,
	BY_SWITCH,
};

FOLDED void copy_clocks(uint64_t *to, const uint64_t *clocks, size_t width)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < width; i++)
		to[i] = clocks[i];
}

/*
 * The state is stored last, and cleared first, so that no kill can leave a sum counted twice. It
 * chooses the sums by branches, since a store whose address is late holds up the loads behind it.
 */
FOLDED void arc_open(struct profiler *profiler, struct arc_row *arc, enum occasion_kind why,
		     size_t width)
{
	unsigned state = 1U << SUM_NESTED;

	if (__builtin_expect(!profiler->is_entered[arc->function], 1)) {
		if (__builtin_expect(arc->traits & ARC_ACTIONS, 0))
			steer_at_entry(profiler, arc, why == BY_CROSSING);
		profiler->is_entered[arc->function] = true;
		state = 1U << SUM_OUTERMOST;
	}
	if (__builtin_expect(!profiler->is_entered[arc->file], 0)) {
		profiler->is_entered[arc->file] = true;
		state |= 1U << SUM_ENTERING;
	}
	copy_clocks(arc->grains, profiler->book->clocks, width);
	arc->opened_before = profiler->newest_open;
	profiler->newest_open = arc;
	atomic_signal_fence(memory_order_release);
	arc->state = (uint16_t)state;
}

FOLDED void arc_add(const struct profiler *profiler, struct arc_row *arc, unsigned sum,
		    size_t width)
{
	const uint64_t *clocks = profiler->book->clocks;

#pragma GCC unroll 16
	for (size_t i = 0; i < width; i++)
		arc_sum(arc, sum, width)[i] += clocks[i] - arc->grains[i];
}

FOLDED void arc_close(struct profiler *profiler, struct arc_row *arc, enum occasion_kind why,
		      size_t width)
{
	unsigned state = arc->state;

	arc->state = 0;
	atomic_signal_fence(memory_order_release);
	profiler->newest_open = arc->opened_before;
	if (__builtin_expect(state >> SUM_ENTERING & 1, 0)) {
		arc_add(profiler, arc, SUM_ENTERING, width);
		profiler->is_entered[arc->file] = false;
	}
	if (__builtin_expect(state >> SUM_NESTED & 1, 0)) {
		arc_add(profiler, arc, SUM_NESTED, width);
		return;
	}
	arc_add(profiler, arc, SUM_OUTERMOST, width);
	profiler->is_entered[arc->function] = false;
	if (__builtin_expect(arc->traits & ARC_ACTIONS, 0))
		steer_at_exit(profiler, arc, why == BY_CROSSING);
}

/* `frame` has all but FRAME_OPENED and `saved`. The call is not counted yet. */
FOLDED void frame_push(struct profiler *profiler, struct frame frame, size_t width)
{
	struct stack *stack = profiler->stack;

	if (__builtin_expect(stack->top == stack->last, 0))
		stack_grow(stack);
	if (!frame.arc->state) {
		arc_open(profiler, frame.arc, BY_CROSSING, width);
		frame.marks |= FRAME_OPENED;
	}
	*++stack->top = frame;
}

/* Returns its marks. */
FOLDED unsigned frame_pop(struct profiler *profiler, size_t width)
{
	const struct frame *frame = profiler->stack->top--;
	unsigned marks = frame->marks;

	if (marks & FRAME_JUMPED)
		frame->arc->last_frame = frame->saved;
	if (marks & FRAME_OPENED)
		arc_close(profiler, frame->arc, BY_CROSSING, width);
	return marks;
}

FOLDED void frames_pop_level(struct profiler *profiler, size_t width)
{
	while (frame_pop(profiler, width) & FRAME_JUMPED)
		;
}

/* Whether a return leaves just the top level, and its arguments with it, as V8's do. */
FOLDED bool level_drops_arguments(const struct frame *top, const struct crossing *crossing)
{
	if (top->return_address != crossing->target || top->slot >= crossing->sp ||
	    crossing->sp - top->slot > NEARBY)
		return false;
	while (top->marks & FRAME_JUMPED)
		top--;
	return top[-1].slot >= crossing->sp;
}

FOLDED void frames_enter(struct profiler *profiler, struct arc_row *arc, uint64_t slot,
			 size_t width)
{
	frame_push(profiler,
		   (struct frame){ slot, arc->return_address, arc, arc->address, arc->gate,
				   arc->traits & EXTENT_IS_STUB ? FRAME_RELAYS : 0 },
		   width);
	arc->calls += profiler->is_counting;
}

FOLDED void frames_call(struct profiler *profiler, uint32_t gate, uint64_t address, uint64_t slot,
			size_t width)
{
	frames_enter(profiler, rows_arc(profiler, gate, address), slot, width);
}

/* An arc is in a level only once, so an endless chain of tail calls needs no more than its code. */
FOLDED bool level_has_jump(const struct stack *stack, const struct frame *top,
			   const struct arc_row *arc, uint64_t slot)
{
	if (!arc->state)
		return false;

	const struct frame *last =
		stack->frames + MIN(arc->last_frame, (size_t)(top - stack->frames));

	return last->arc == arc && last->slot == slot;
}

FOLDED void frame_push_jumped(struct profiler *profiler, struct frame frame, size_t width)
{
	const struct stack *stack = profiler->stack;
	struct arc_row *arc = frame.arc;
	size_t depth = (size_t)(stack->top - stack->frames);

	if (!(frame.marks & FRAME_RELAYS) && level_has_jump(stack, stack->top, arc, frame.slot)) {
		stack->top->marks |= FRAME_CYCLES;
		return;
	}
	frame.saved = arc->last_frame;
	arc->last_frame = (uint32_t)depth + 1;
	frame_push(profiler, frame, width);
}

/* A stub's caller becomes the target's. One that has pushed something goes to the loader. */
FOLDED void frames_relay(struct profiler *profiler, uint64_t target, uint64_t sp, size_t width)
{
	struct frame frame = *profiler->stack->top;

	frame_pop(profiler, width);
	frame.arc = rows_onward(profiler, frame.arc, frame.gate, target);
	frame.address = target;
	frame.marks &= FRAME_JUMPED;
	if ((frame.arc->traits & EXTENT_IS_STUB) || (sp < frame.slot && frame.slot != ROOT_SLOT))
		frame.marks |= FRAME_RELAYS;
	if (frame.marks & FRAME_JUMPED)
		frame_push_jumped(profiler, frame, width);
	else
		frame_push(profiler, frame, width);
	frame.arc->calls += profiler->is_counting;
}

/* From a top frame that does not relay. */
FOLDED void frames_jump(struct profiler *profiler, struct arc_row *arc, size_t width)
{
	const struct frame *top = profiler->stack->top;

	frame_push_jumped(
		profiler,
		(struct frame){ top->slot, top->return_address, arc, arc->address, arc->gate,
				FRAME_JUMPED | (arc->traits & EXTENT_IS_STUB ? FRAME_RELAYS : 0) },
		width);
	arc->calls += profiler->is_counting;
}
