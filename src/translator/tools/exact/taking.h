/* Taking crossings from the log: the usual kinds quickly, and any other the long way. */
#pragma once

#include "translator/tools/exact/frames.h"
#include "translator/tools/exact/gates.h"

void take_unusual(struct profiler *profiler, struct crossing *crossing);

/* In quick.c. The first brings the clock up to date too; the second starts at the cursor. */
struct trip;
void take_all_lightly(struct profiler *profiler, struct crossing *end);
void take_by_odometer(struct profiler *profiler, const struct trip *trip, struct crossing *end);

FOLDED bool is_of_kind(const struct crossing *crossing, enum crossing_kind kind)
{
	return crossing_kind_of(crossing->label) == kind;
}

FOLDED bool returns_to(const struct crossing *crossing, uint64_t slot, uint64_t return_address)
{
	return crossing->sp == slot + sizeof(uint64_t) && crossing->target == return_address &&
	       is_of_kind(crossing, CROSSING_RETURN);
}

/* False unless it is a tail call, or a stub's jump. */
FOLDED bool take_jump(struct profiler *profiler, const struct crossing *crossing, size_t width)
{
	const struct frame *top = profiler->stack->top;

	if (crossing->load || crossing->sp != top->slot ||
	    crossing_kind_of(crossing->label) < CROSSING_JUMP)
		return false;
	if (top->marks & FRAME_RELAYS) {
		bool leaves =
			crossing->target &&
			!(rows_onward(profiler, top->arc, top->gate, crossing->target)->traits &
			  EXTENT_IS_STUB);

		if (leaves)
			frames_relay(profiler, crossing->target, crossing->sp, width);
		return leaves;
	}
	if (!profiler->is_light && gates[gate_of_label(crossing->label)].counts_taken)
		return false;

	struct arc_row *arc = rows_arc(profiler, gate_of_label(crossing->label), crossing->target);

	if ((arc->traits & (ARC_TO_START | ARC_STAYS)) != ARC_TO_START)
		return false;
	frames_jump(profiler, arc, width);
	return true;
}
