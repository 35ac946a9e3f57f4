/*
 * Taking a run of crossings whose clocks are known beforehand: a light profile's, or those that the
 * odometer has passed. Calls, returns and tail calls are done at the tip, with no frame for a call
 * that ends at once.
 */
#include "translator/tools/exact/taking.h"
#include "translator/tools/exact/tip.h"

/* Takes the way into a stub that just jumps on, and returns the arc to where; or else NULL. */
FOLDED struct arc_row *pass_stub(const struct tip *tip, struct arc_row *stub,
				 const struct crossing *at)
{
	if (!is_of_kind(at + 1, CROSSING_COMPUTED_JUMP) || at[1].sp != at->sp)
		return NULL;

	struct arc_row *onward =
		rows_onward(tip->profiler, stub, gate_of_label(at->label), at[1].target);

	if (onward->traits & EXTENT_IS_STUB)
		return NULL;
	pass_through(tip, stub, at);
	return onward;
}

FOLDED bool closes_cycle(const struct tip *tip, const struct arc_row *arc,
			 const struct crossing *at)
{
	if (USUALLY(!tip->is_entered[arc->function]))
		return false;
	finish_sketches(tip);
	return level_has_jump(tip->profiler->stack, tip->top, arc, at->sp);
}

/* Each of these returns the next crossing to take; or NULL, having done nothing. */

FOLDED struct crossing *take_call(struct tip *tip, struct crossing *at)
{
	struct arc_row *arc = rows_arc(tip->profiler, gate_of_label(at->label), at->target);

	if (!USUALLY(!(arc->traits & EXTENT_IS_STUB)) && !(arc = pass_stub(tip, arc, at++)))
		return NULL;
	if (returns_to(at + 1, at->sp, arc->return_address)) {
		pass_through(tip, arc, at);
		return at + 2;
	}
	push(tip, arc, at, arc->return_address, 0);
	return at + 1;
}

FOLDED struct crossing *take_tail_call(struct tip *tip, struct crossing *at)
{
	struct frame *top = tip->top;

	if (at->sp != top->slot || (top->marks & FRAME_RELAYS))
		return NULL;

	struct arc_row *arc = rows_arc(tip->profiler, gate_of_label(at->label), at->target);

	if ((arc->traits & (ARC_TO_START | ARC_STAYS)) != ARC_TO_START ||
	    ((arc->traits & EXTENT_IS_STUB) && !(arc = pass_stub(tip, arc, at++))))
		return NULL;
	if (returns_to(at + 1, at->sp, top->return_address)) {
		pass_through(tip, arc, at);
	} else if (closes_cycle(tip, arc, at)) {
		top->marks |= FRAME_CYCLES;
		count_call(tip, arc);
	} else {
		push(tip, arc, at, top->return_address, FRAME_JUMPED);
	}
	return at + 1;
}

__attribute__((noinline)) static void take_other(struct profiler *profiler, struct crossing *at)
{
	if (!take_jump(profiler, at, measures_width()))
		take_unusual(profiler, at);
}

FOLDED void take_long_way(struct tip *tip, struct crossing *at)
{
	put_down(tip, reading_at(tip, at));
	take_other(tip->profiler, at);
	pick_up(tip);
}

FOLDED void take_plain_run(struct tip *tip, struct crossing *at, struct crossing *end)
{
	uint32_t end_label = end->label;

	tip->is_entered = tip->profiler->is_entered;
	pick_up(tip);
	end->label = CROSSING_JUMP; /* so that only the last cases need look for it */
	for (struct crossing *next;; at = next) {
		bool has_room = tip->top < tip->last;

		if (is_of_kind(at, CROSSING_CALL)) {
			next = USUALLY(at->sp < tip->top->slot && has_room) ? take_call(tip, at)
									    : NULL;
		} else if (USUALLY(returns_to(at, tip->top->slot, tip->top->return_address)) ||
			   (is_of_kind(at, CROSSING_RETURN) &&
			    level_drops_arguments(tip->top, at))) {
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
		take_long_way(tip, at);
		next = at + 1;
	}
	end->label = end_label;
}

/* A thread stops at a crossing that has a load noted, so only the last can. */
FOLDED void take_run(struct tip *tip, struct crossing *first, struct crossing *end)
{
	bool ends_in_load = first < end && end[-1].load;

	take_plain_run(tip, first, end - ends_in_load);
	if (ends_in_load)
		take_long_way(tip, end - 1);
}

void take_all_lightly(struct profiler *profiler, struct crossing *end)
{
	struct tip tip = { true, profiler, .start = profiler->book->clocks[0] };

	take_run(&tip, profiler->log, end);
	put_down(&tip, (uint64_t)profiler->thread->trace_head);
}

void take_by_odometer(struct profiler *profiler, const struct trip *trip, struct crossing *end)
{
	struct tip tip = { false, profiler, .trip = trip };

	take_run(&tip, profiler->cursor, end);
	put_down(&tip, reading_at(&tip, end - 1));
	profiler->cursor = end;
}
