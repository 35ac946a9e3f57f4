/*
 * Taking a run of crossings whose clocks are known beforehand: a light profile's, or those that the
 * odometer has passed. Calls, returns and tail calls are done here as frames.h would do them, but
 * with what they change kept in registers, and with no frame for a call that ends at once.
 */
#include "translator/tools/exact/odometer.h"
#include "translator/tools/exact/taking.h"

#define USUALLY(condition) __builtin_expect(!!(condition), 1)

/* An arc that has only a reading of the odometer for its clocks has its state where tally is blind.
 */
enum {
	BY_READING = SUM_COUNT
};

struct tip {
	bool is_light; /* a constant, so that each kind gets code of its own */
	struct profiler *profiler;
	uint64_t start;          /* if it is light: the clock when the log began */
	const struct trip *trip; /* if not */
	bool *is_entered;
	struct frame *top;
	struct arc_row *newest_open;
};

HOT uint64_t light_clock(const struct tip *tip, uint64_t trace_head)
{
	return tip->start + (uint64_t)((int64_t)trace_head >> CLOCK_SHIFT);
}

HOT uint64_t reading_at(const struct tip *tip, const struct crossing *at)
{
	return tip->is_light ? light_clock(tip, at->trace_head)
			     : ((const uint64_t *)at->trace_head)[-1];
}

HOT unsigned state_for(const struct tip *tip, unsigned sum)
{
	return 1U << (sum + (tip->is_light ? 0 : BY_READING));
}

HOT void add_cost(const struct tip *tip, struct arc_row *arc, unsigned sum, uint64_t from,
		  uint64_t to)
{
	if (tip->is_light)
		*arc_sum(arc, sum, 1) += to - from;
	else
		trip_add(tip->trip, from, to, arc_sum(arc, sum, WIDTH_OF_CACHES));
}

HOT void count_call(const struct tip *tip, struct arc_row *arc)
{
	arc->calls += tip->is_light || tip->profiler->is_counting;
}

/* Those that have only a reading are the newest. */
static void give_clocks(const struct trip *trip, struct arc_row *arc)
{
	for (; arc && arc->state >> BY_READING; arc = arc->opened_before) {
		trip_set_clocks(trip, arc->grains[0], arc->grains);
		atomic_signal_fence(memory_order_release);
		arc->state >>= BY_READING;
	}
}

/* Around a use of frames.h. */
HOT void put_down(const struct tip *tip, uint64_t reading)
{
	tip->profiler->stack->top = tip->top;
	tip->profiler->newest_open = tip->newest_open;
	if (tip->is_light) {
		tip->profiler->book->clocks[0] = reading;
		return;
	}
	trip_set_clocks(tip->trip, reading, tip->profiler->book->clocks);
	give_clocks(tip->trip, tip->newest_open);
}

HOT void pick_up(struct tip *tip)
{
	tip->top = tip->profiler->stack->top;
	tip->newest_open = tip->profiler->newest_open;
}

/* For an arc that ends at the next crossing. */
HOT void pass_through(const struct tip *tip, struct arc_row *arc, const struct crossing *at)
{
	uint64_t from = reading_at(tip, at), to = reading_at(tip, at + 1);

	count_call(tip, arc);
	if (USUALLY(!tip->is_entered[arc->function]))
		add_cost(tip, arc, SUM_OUTERMOST, from, to);
	else if (!arc->state)
		add_cost(tip, arc, SUM_NESTED, from, to);
	if (!USUALLY(tip->is_entered[arc->file]))
		add_cost(tip, arc, SUM_ENTERING, from, to);
}

HOT void open_arc(struct tip *tip, struct arc_row *arc, const struct crossing *at)
{
	unsigned state = state_for(tip, SUM_NESTED);

	if (USUALLY(!tip->is_entered[arc->function])) {
		tip->is_entered[arc->function] = true;
		state = state_for(tip, SUM_OUTERMOST);
	}
	if (!USUALLY(tip->is_entered[arc->file])) {
		tip->is_entered[arc->file] = true;
		state |= state_for(tip, SUM_ENTERING);
	}
	arc->grains[0] = reading_at(tip, at);
	arc->opened_before = tip->newest_open;
	tip->newest_open = arc;
	atomic_signal_fence(memory_order_release);
	arc->state = (uint16_t)state;
}

__attribute__((noinline)) static void close_by_clocks(struct profiler *profiler,
						      const struct trip *trip, struct arc_row *arc,
						      uint64_t reading)
{
	trip_set_clocks(trip, reading, profiler->book->clocks);
	arc_close(profiler, arc, BY_CROSSING, WIDTH_OF_CACHES);
}

HOT void close_arc(struct tip *tip, struct arc_row *arc, const struct crossing *at)
{
	uint64_t from = arc->grains[0], to = reading_at(tip, at);
	unsigned state = arc->state;

	tip->newest_open = arc->opened_before;
	if (!USUALLY(state == state_for(tip, SUM_OUTERMOST)) && !tip->is_light &&
	    !(state >> BY_READING)) {
		close_by_clocks(tip->profiler, tip->trip, arc, to);
		return;
	}
	arc->state = 0;
	atomic_signal_fence(memory_order_release);
	if (!USUALLY(state == state_for(tip, SUM_OUTERMOST))) {
		if (state & state_for(tip, SUM_ENTERING)) {
			add_cost(tip, arc, SUM_ENTERING, from, to);
			tip->is_entered[arc->file] = false;
		}
		if (state & state_for(tip, SUM_NESTED)) {
			add_cost(tip, arc, SUM_NESTED, from, to);
			return;
		}
	}
	add_cost(tip, arc, SUM_OUTERMOST, from, to);
	tip->is_entered[arc->function] = false;
}

/* There is room for it. */
HOT void push(struct tip *tip, struct arc_row *arc, const struct crossing *at,
	      uint64_t return_address, unsigned marks)
{
	struct frame *frame = ++tip->top;

	count_call(tip, arc);
	frame->slot = at->sp;
	frame->return_address = return_address;
	frame->arc = arc;
	frame->address = at->target;
	frame->gate = arc->gate;
	frame->marks = marks | FRAME_OPENED;
	if (USUALLY(!arc->state))
		open_arc(tip, arc, at);
	else
		frame->marks = marks;
}

HOT void pop_level(struct tip *tip, const struct crossing *at)
{
	for (;;) {
		const struct frame *frame = tip->top--;
		unsigned marks = frame->marks;

		if (USUALLY(marks & FRAME_OPENED))
			close_arc(tip, frame->arc, at);
		if (USUALLY(!(marks & FRAME_JUMPED)))
			return;
		frame->arc->last_frame = frame->saved;
	}
}

/* Takes the way into a stub that just jumps on, and returns the arc to where; or else NULL. */
HOT struct arc_row *pass_stub(const struct tip *tip, struct arc_row *stub,
			      const struct crossing *at)
{
	if (!is_plain(at + 1, CROSSING_COMPUTED_JUMP) || at[1].sp != at->sp)
		return NULL;

	struct arc_row *onward =
		rows_onward(tip->profiler, stub, gate_of_label(at->label), at[1].target);

	if (onward->traits & EXTENT_IS_STUB)
		return NULL;
	pass_through(tip, stub, at);
	return onward;
}

/* Each of these returns the next crossing to take; or NULL, having done nothing. */

HOT struct crossing *take_call(struct tip *tip, struct crossing *at)
{
	struct arc_row *arc = rows_arc(tip->profiler, gate_of_label(at->label), at->target);

	if (!USUALLY(!(arc->traits & EXTENT_IS_STUB)) && !(arc = pass_stub(tip, arc, at++)))
		return NULL;
	if (is_return_to(at + 1, at->sp, arc->return_address)) {
		pass_through(tip, arc, at);
		return at + 2;
	}
	push(tip, arc, at, arc->return_address, 0);
	return at + 1;
}

HOT struct crossing *take_tail_call(struct tip *tip, struct crossing *at)
{
	const struct stack *stack = tip->profiler->stack;
	struct frame *top = tip->top;

	if (at->load || at->sp != top->slot || (top->marks & FRAME_RELAYS))
		return NULL;

	struct arc_row *arc = rows_arc(tip->profiler, gate_of_label(at->label), at->target);

	if ((arc->traits & (ARC_TO_START | ARC_STAYS)) != ARC_TO_START ||
	    ((arc->traits & EXTENT_IS_STUB) && !(arc = pass_stub(tip, arc, at++))))
		return NULL;
	if (is_return_to(at + 1, at->sp, top->return_address)) {
		pass_through(tip, arc, at);
	} else if (level_has_jump(stack, top, arc, at->sp)) {
		top->marks |= FRAME_CYCLES;
		count_call(tip, arc);
	} else {
		push(tip, arc, at, top->return_address, FRAME_JUMPED);
		tip->top->saved = arc->last_frame;
		arc->last_frame = (uint32_t)(tip->top - stack->frames);
	}
	return at + 1;
}

__attribute__((noinline)) static void take_other(struct profiler *profiler, struct crossing *at)
{
	if (!take_jump(profiler, at, measures_width()))
		take_unusual(profiler, at);
}

HOT void take_run(struct tip *tip, struct crossing *at, struct crossing *end)
{
	uint32_t end_label = end->label;

	tip->is_entered = tip->profiler->is_entered;
	pick_up(tip);
	end->label = CROSSING_JUMP; /* so that only the last cases need look for it */
	for (struct crossing *next;; at = next) {
		bool has_room = tip->top < tip->profiler->stack->last;

		if (is_plain(at, CROSSING_CALL)) {
			next = USUALLY(at->sp < tip->top->slot && has_room) ? take_call(tip, at)
									    : NULL;
		} else if (USUALLY(is_return_to(at, tip->top->slot, tip->top->return_address)) ||
			   (is_plain(at, CROSSING_RETURN) && level_drops_arguments(tip->top, at))) {
			pop_level(tip, at);
			next = at + 1;
		} else if (at == end) {
			break;
		} else {
			next = crossing_kind_of(at->label) >= CROSSING_JUMP && has_room
				       ? take_tail_call(tip, at)
				       : NULL;
		}
		if (USUALLY(next))
			continue;
		put_down(tip, reading_at(tip, at));
		take_other(tip->profiler, at);
		pick_up(tip);
		next = at + 1;
	}
	end->label = end_label;
}

void take_all_lightly(struct profiler *profiler, struct crossing *end)
{
	struct tip tip = { true, profiler, .start = profiler->book->clocks[0] };

	take_run(&tip, profiler->log, end);
	put_down(&tip, light_clock(&tip, (uint64_t)profiler->thread->trace_head));
}

void take_by_odometer(struct profiler *profiler, const struct trip *trip, struct crossing *end)
{
	struct tip tip = { false, profiler, .trip = trip };

	take_run(&tip, profiler->cursor, end);
	put_down(&tip, reading_at(&tip, end - 1));
	profiler->cursor = end;
}
