#include "translator/tools/exact/log.h"

#include "translator/core/arch.h"
#include "translator/tools/exact/gates.h"
#include "translator/tools/exact/modelled.h"
#include "translator/tools/exact/moves.h"
#include "translator/tools/exact/odometer.h"
#include "translator/tools/exact/taking.h"

static void set_load(struct crossing *crossing, enum stack_load load)
{
	crossing->load = load;
	crossing->goes_on = load == LOAD_NONE;
}

static void restart(struct profiler *profiler, enum stack_load pending)
{
	profiler->thread->crossing_head = profiler->cursor = profiler->log;
	if (profiler->is_light)
		log_start_clock(profiler);
	set_load(profiler->log, pending);
	profiler->log[LOG_SIZE - 1].goes_on = false;
}

void log_start(struct profiler *profiler)
{
	for (size_t i = 0; i < COUNT_OF(profiler->log); i++)
		set_load(&profiler->log[i], LOAD_NONE);
	restart(profiler, LOAD_NONE);
}

void log_start_clock(struct profiler *profiler)
{
	struct thread *thread = profiler->thread;

	thread->trace_head = (uint64_t *)((uintptr_t)profiler->log - (uintptr_t)thread);
}

static struct crossing *head_of(struct profiler *profiler)
{
	const struct thread *thread = profiler->thread;

	return profiler->is_light ? thread_part(thread, (uint16_t)(uintptr_t)thread->trace_head)
				  : thread->crossing_head;
}

enum stack_load log_swap_load(struct profiler *profiler, enum stack_load load)
{
	enum stack_load old = profiler->log->load;

	set_load(profiler->log, load);
	return old;
}

void log_append(struct profiler *profiler, uint32_t label)
{
	struct thread *thread = profiler->thread;
	struct crossing *crossing = head_of(profiler);

	crossing->label = label;
	crossing->sp = thread->registers[arch_roles.stack_pointer];
	crossing->trace_head = (uint64_t)thread->trace_head;
	crossing->target = gates[gate_of_label(label)].target ? 0 : thread->pc;
	thread->crossing_head++;
	if (profiler->is_light)
		thread->trace_head =
			(uint64_t *)((uintptr_t)thread->trace_head + sizeof(*crossing));
}

void take_unusual(struct profiler *profiler, struct crossing *crossing)
{
	const struct gate *gate = &gates[gate_of_label(crossing->label)];

	if (gate->counts_taken)
		modelled_count_taken(profiler, gate->place);
	if (gate->crosses)
		moves_take(profiler, crossing);
	else if (crossing->load)
		set_load(crossing + 1, crossing->load);
	set_load(crossing, LOAD_NONE);
}

FOLDED bool is_due(const struct profiler *profiler, uint64_t trace_head)
{
	return profiler->cursor < profiler->thread->crossing_head &&
	       profiler->cursor->trace_head <= trace_head;
}

__attribute__((noinline)) void log_take_until(struct profiler *profiler, uint64_t trace_head)
{
	while (is_due(profiler, trace_head))
		take_unusual(profiler, profiler->cursor++);
}

/* Any but the one that is `expected` goes the long way. */
FOLDED void take_after_block(struct model *model, const uint64_t *next_entry,
			     enum crossing_kind expected, size_t width)
{
	struct profiler *profiler = profiler_of(model->options.context);
	const struct frame *top = profiler->stack->top;
	struct crossing *at = profiler->cursor;

	if (!is_due(profiler, (uint64_t)next_entry))
		return;
	profiler->cursor++;
	if (expected == CROSSING_RETURN && !at->load &&
	    returns_to(at, top->slot, top->return_address))
		frames_pop_level(profiler, width);
	else if (expected == CROSSING_CALL && !at->load && is_of_kind(at, CROSSING_CALL) &&
		 at->sp < top->slot)
		frames_call(profiler, gate_of_label(at->label), at->target, at->sp, width);
	else if (expected != CROSSING_JUMP || !take_jump(profiler, at, width))
		take_unusual(profiler, at);
	if (is_due(profiler, (uint64_t)next_entry))
		log_take_until(profiler, (uint64_t)next_entry);
}

#define DEFINE_TAKER(name, kind, width)                                   \
	static void name(struct model *model, const uint64_t *next_entry) \
	{                                                                 \
		take_after_block(model, next_entry, kind, width);         \
	}

#define DEFINE_TAKERS(name, width)                          \
	DEFINE_TAKER(name##_call, CROSSING_CALL, width)     \
	DEFINE_TAKER(name##_return, CROSSING_RETURN, width) \
	DEFINE_TAKER(name##_jump, CROSSING_JUMP, width)     \
	static log_taker *const name[] = { name##_call, name##_return, name##_jump };

DEFINE_TAKERS(for_any_width, measures_width())
DEFINE_TAKERS(for_caches, WIDTH_OF_CACHES)

log_taker *log_taker_for(enum crossing_kind kind)
{
	return (measures_width() == WIDTH_OF_CACHES ? for_caches
						    : for_any_width)[MIN(kind, CROSSING_JUMP)];
}

void log_drain(struct profiler *profiler)
{
	struct crossing *next = head_of(profiler);

	if (profiler->is_light)
		take_all_lightly(profiler, next);
	else
		log_take_until(profiler, UINT64_MAX);

	enum stack_load pending = next->load;

	set_load(next, LOAD_NONE);
	restart(profiler, pending);
}
