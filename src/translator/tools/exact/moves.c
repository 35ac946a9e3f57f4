#include "translator/tools/exact/moves.h"

#include "translator/core/arch.h"
#include "translator/tools/exact/frames.h"
#include "translator/tools/exact/gates.h"
#include "translator/tools/exact/parking.h"
#include "translator/tools/exact/switches.h"

/* How far the stack pointer may be from where it was, and still be taken for the same stack's. */
enum {
	LARGEST_FRAME = 1 << 20, /* below, at a call */
	USUAL_FRAME = 4096,      /* below, at a computed jump. Another stack's top is further */
};

enum {
	FRAMES_COMPARED = 12
};

struct move {
	enum crossing_kind kind;
	enum stack_load load;
	uint32_t gate;
	uint64_t address; /* as in the crossing */
	uint64_t target;
	uint64_t sp;
	struct arc_row *arc;
};

/* Where a return would have found the target. */
static uint64_t slot_of(const struct move *move)
{
	return move->sp - arch_roles.call_pushes;
}

static const struct arc_ends *ends_of(const struct arc_row *arc)
{
	return arc_ends(arc, measures_width());
}

static void pop_to(struct profiler *profiler, const struct frame *kept)
{
	while (profiler->stack->top != kept)
		frame_pop(profiler, measures_width());
}

static void push_root(struct profiler *profiler, uint64_t target, uint64_t sp)
{
	struct arc_row *arc = rows_arc(profiler, ROOT_GATE, target);

	profiler->stack->base = sp;
	frame_push(profiler, (struct frame){ ROOT_SLOT, 0, arc, target, ROOT_GATE },
		   measures_width());
	if (arc->traits & ARC_TO_START)
		arc->calls += profiler->is_counting;
}

/* The frame of this level that goes on, if the thread lands in the midst of `home`; or NULL. Those
 * of a cycle stand for its earlier rounds too, and so they all go on. */
static const struct frame *find_in_level(const struct frame *frame, uint64_t home)
{
	const struct frame *cycler = NULL;

	for (; frame->arc; frame--) {
		if (!cycler && (frame->marks & FRAME_CYCLES))
			cycler = frame;
		if (ends_of(frame->arc)->to_home == home)
			return cycler ?: frame;
		if (!(frame->marks & FRAME_JUMPED))
			break;
		if (ends_of(frame->arc)->from_home == home)
			return cycler ?: frame - 1;
	}
	return NULL;
}

/* The same question of a parked stack, whose arcs may be gone. */
static bool can_land_in(const struct stack *stack, const void *context)
{
	const struct move *move = context;

	for (const struct frame *frame = stack_level_at(stack, move->sp); frame->arc; frame--) {
		if (home_at(frame->address ?: gates[frame->gate].target).id ==
		    ends_of(move->arc)->to_home)
			return !(frame->marks & FRAME_SIGNAL);
		if (!(frame->marks & FRAME_JUMPED))
			break;
	}
	return false;
}

/* The outermost of the frames that the move has left, or NULL. */
static const struct frame *last_left(const struct stack *stack, const struct frame *level)
{
	return level == stack->top ? NULL : level + 1;
}

/* Arguments may have been dropped or pushed under the return address, as V8 does. */
static bool returns_loosely(struct profiler *profiler, const struct move *move,
			    const struct frame *level)
{
	const struct frame *left = last_left(profiler->stack, level);

	if (move->load == LOAD_FROM_MEMORY || move->kind == CROSSING_JUMP)
		return false;
	if (left && left->return_address == move->target) {
		pop_to(profiler, level);
		return true;
	}
	if (left || move->kind != CROSSING_RETURN ||
	    profiler->stack->top->return_address != move->target)
		return false;
	frames_pop_level(profiler, measures_width());
	return true;
}

/* A thread that has loaded its stack pointer has stopped, so its memory is as the move left it. */
static bool agrees_with_memory(const struct stack *stack, const void *context)
{
	uint64_t distance = slot_of(context) - stack->top->slot, word;
	const struct frame *frame = stack->top;

	for (size_t i = 0; i < FRAMES_COMPARED && frame->slot != ROOT_SLOT; i++, frame--)
		if (frame->slot != stack->top->slot && frame->return_address &&
		    !(guest_read(&word, frame->slot + distance, sizeof(word)) &&
		      word == frame->return_address))
			return false;
	return true;
}

/* Go moves stacks, even parked ones, and may put one where another was. */
static struct stack *take_resumed(const struct move *move)
{
	if (move->load != LOAD_FROM_MEMORY || move->kind != CROSSING_COMPUTED_JUMP)
		return parking_take_at(slot_of(move), move->target);
	return parking_take_moved(slot_of(move), move->target, agrees_with_memory, move)
		       ?: parking_take_at(slot_of(move), move->target);
}

/* A return, longjmp, an exception, or the way back from a function's cold part. */
static bool goes_back(struct profiler *profiler, const struct move *move)
{
	const struct frame *level = stack_level_at(profiler->stack, move->sp);
	const struct frame *left = last_left(profiler->stack, level);

	if (left && left->slot == slot_of(move) && left->return_address == move->target) {
		pop_to(profiler, level);
		return true;
	}
	if ((move->load || move->kind == CROSSING_RETURN) &&
	    switch_to(profiler, take_resumed(move))) {
		frames_pop_level(profiler, measures_width());
		return true;
	}
	if (returns_loosely(profiler, move, level))
		return true;

	const struct frame *owner = move->arc->traits & (ARC_TO_START | EXTENT_IS_STUB)
					    ? NULL
					    : find_in_level(level, ends_of(move->arc)->to_home);

	if (owner)
		pop_to(profiler, owner);
	return owner;
}

static bool resumes_parked(struct profiler *profiler, const struct move *move)
{
	if ((move->arc->traits & ARC_TO_START) ||
	    !switch_to(profiler, parking_take_among(profiler->stack->loan, can_land_in, move)
					 ?: parking_take_near(move->sp, can_land_in, move)))
		return false;

	const struct frame *level = stack_level_at(profiler->stack, move->sp);

	pop_to(profiler, find_in_level(level, ends_of(move->arc)->to_home) ?: level);
	return true;
}

static bool is_on_own_stack(const struct stack *stack, const struct move *move)
{
	const struct frame *level = stack_level_at(stack, move->sp);
	const struct frame *left = last_left(stack, level);
	uint64_t below =
		(level->slot == ROOT_SLOT ? stack->base + NEARBY / 2 : level->slot) - move->sp;
	bool is_computed = move->kind == CROSSING_RETURN || move->kind == CROSSING_COMPUTED_JUMP;

	if (!move->load || move->sp == stack->top->slot)
		return true;
	if (left)
		return move->sp - left->slot <= NEARBY;
	if (move->load == LOAD_FROM_MEMORY)
		return is_computed && below <= NEARBY;
	return below < (is_computed ? USUAL_FRAME : LARGEST_FRAME);
}

/* To a function that has no frame there. */
static void go_on(struct profiler *profiler, const struct move *move)
{
	const struct frame *level = stack_level_at(profiler->stack, move->sp);
	bool root_returns =
		move->kind == CROSSING_RETURN && level->slot == ROOT_SLOT &&
		(level == profiler->stack->top || slot_of(move) >= profiler->stack->base);

	pop_to(profiler, root_returns ? profiler->stack->frames : level);
	if (stack_is_empty(profiler->stack))
		push_root(profiler, move->target, move->sp);
	else if (profiler->stack->top->marks & FRAME_RELAYS)
		frames_relay(profiler, move->target, move->sp, measures_width());
	else
		frames_jump(profiler, move->arc, measures_width());
}

static void arrive(struct profiler *profiler, const struct move *move)
{
	bool is_tail_call =
		(move->arc->traits & ARC_TO_START) && !move->load && move->kind != CROSSING_RETURN;

	if (!is_tail_call && goes_back(profiler, move))
		return;

	bool is_own = is_on_own_stack(profiler->stack, move);

	if ((!is_own || move->kind == CROSSING_RETURN) && resumes_parked(profiler, move))
		return;
	if (!is_own)
		switch_to_fresh(profiler);
	go_on(profiler, move);
}

static void call(struct profiler *profiler, const struct move *move)
{
	struct move before = *move;

	before.sp += arch_roles.call_pushes;
	if (is_on_own_stack(profiler->stack, &before))
		pop_to(profiler, stack_level_at(profiler->stack, before.sp));
	else
		switch_on_loan(profiler, move->load == LOAD_FROM_MEMORY);
	frames_call(profiler, move->gate, move->address, move->sp, measures_width());
}

/* Once what was called on another stack has returned, the function that called it goes on. */
static bool ends_loan(struct profiler *profiler)
{
	const struct stack *stack = profiler->stack;

	return stack_is_empty(stack) && !stack->is_handlers && stack->loan.lender &&
	       switch_to(profiler, parking_take_lender(stack->loan));
}

static struct move move_of(const struct crossing *crossing)
{
	uint32_t gate = gate_of_label(crossing->label);

	return (struct move){ .kind = crossing_kind_of(crossing->label),
			      .load = crossing->load,
			      .gate = gate,
			      .address = crossing->target,
			      .target = crossing->target ?: gates[gate].target,
			      .sp = crossing->sp };
}

/* A return to just past a function's end is followed by a fall into the next. */
static void fall_after_return(struct profiler *profiler, struct move *move)
{
	const struct frame *level = stack_level_at(profiler->stack, move->sp);
	const struct frame *left = last_left(profiler->stack, level);
	uint32_t onward = left ? gates[left->gate].onward : ROOT_GATE;

	if (!onward || left->slot != slot_of(move) || gates[onward].target != move->target)
		return;
	pop_to(profiler, level);
	move->kind = CROSSING_JUMP;
	move->load = LOAD_NONE;
	move->gate = onward;
	move->address = 0;
}

void moves_take(struct profiler *profiler, const struct crossing *crossing)
{
	struct move move = move_of(crossing);

	if (ends_loan(profiler) && move.kind == CROSSING_CALL)
		move.load = LOAD_FROM_REGISTER;
	if (move.kind == CROSSING_CALL) {
		call(profiler, &move);
		return;
	}
	/* As returns_loosely() would find, in the end. No other stack can be so near. */
	if (move.kind == CROSSING_RETURN && !move.load &&
	    level_drops_arguments(profiler->stack->top, crossing)) {
		frames_pop_level(profiler, measures_width());
		return;
	}
	if (move.kind == CROSSING_RETURN)
		fall_after_return(profiler, &move);
	move.arc = rows_arc(profiler, move.gate, move.address);
	if (move.kind == CROSSING_RETURN || move.load || !(move.arc->traits & ARC_STAYS))
		arrive(profiler, &move);
}

static uint64_t stack_pointer(const struct profiler *profiler)
{
	return profiler->thread->registers[arch_roles.stack_pointer];
}

void moves_begin(struct profiler *profiler)
{
	profiler->newest_open = NULL;
	if (profiler->stack) {
		switch_absorb_lenders(profiler);
		switch_reopen(profiler);
	} else {
		profiler->stack = stack_create();
		push_root(profiler, profiler->thread->pc, stack_pointer(profiler));
	}
}

/* The handler may be on a stack of its own, and may never return, so it always gets one here. */
void moves_enter_handler(struct profiler *profiler, uint32_t gate, struct station interrupted,
			 enum stack_load load)
{
	struct stack *stack = profiler->stack;
	uint64_t handler = profiler->thread->pc;

	if (stack->top == stack->last)
		stack_grow(stack);
	*++stack->top = (struct frame){ interrupted.sp - arch_roles.call_pushes,
					interrupted.pc,
					rows_arc(profiler, gate, handler),
					handler,
					gate,
					FRAME_SIGNAL,
					load };
	if (process.settings.exact.handlers_are_roots) {
		switch_to_fresh(profiler);
		gate = ROOT_GATE;
	} else {
		switch_on_loan(profiler, false);
	}
	profiler->stack->is_handlers = true;
	frames_call(profiler, gate, handler, stack_pointer(profiler), measures_width());
	profiler->stack->top->return_address = 0;
}

static bool was_interrupted_at(const struct stack *stack, const void *context)
{
	uint64_t sp = *(const uint64_t *)context;

	return (stack->top->marks & FRAME_SIGNAL) &&
	       sp - stack->top->slot <= arch_roles.call_pushes;
}

/* The handler may have sent the thread elsewhere, or have made it call something, as Go's does. */
enum stack_load moves_leave_handler(struct profiler *profiler, uint32_t gate)
{
	uint64_t sp = stack_pointer(profiler), pc = profiler->thread->pc;
	struct crossing onward = { gate << CROSSING_KIND_BITS | CROSSING_COMPUTED_JUMP,
				   LOAD_FROM_MEMORY, .sp = sp, .target = pc };

	if (switch_to(profiler, parking_take_at(sp - arch_roles.call_pushes, pc)
					?: parking_take_near(sp + 1, was_interrupted_at, &sp))) {
		struct frame top = *profiler->stack->top;

		frames_pop_level(profiler, measures_width());
		if (top.return_address == pc)
			return top.marks & FRAME_SIGNAL ? top.saved : LOAD_NONE;
		onward.load = LOAD_NONE;
		onward.label = top.gate << CROSSING_KIND_BITS |
			       (top.slot == sp ? CROSSING_CALL : CROSSING_COMPUTED_JUMP);
	}
	moves_take(profiler, &onward);
	return LOAD_NONE;
}
