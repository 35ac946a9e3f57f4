#include "soft/x86_64/dispatch.h"

#include "soft/x86_64/cache.h"
#include "soft/x86_64/counters.h"
#include "soft/x86_64/recover.h"
#include "soft/x86_64/sampler.h"
#include "soft/x86_64/signals.h"
#include "soft/x86_64/syscalls.h"
#include "soft/x86_64/translate.h"
#include "soft/x86_64/triggers.h"

/* How a thread left the cache. The block may be flushed away, so what is needed is copied. */
struct departure {
	enum {
		DEPART_PLAIN,
		DEPART_MISS,
		DEPART_LINK,
		DEPART_STALE,
	} kind;
	struct block *block;
	enum link link;
	uint64_t generation;

	enum form form; /* of an instruction to carry out */
	struct step step;
	uint32_t site;
};

static void leave_by_link(struct thread *thread, struct block *block, enum link link,
			  struct departure *departure)
{
	if (link == LINK_NEXT && block->form != FORM_PLAIN) {
		departure->form = block->form;
		departure->step = block_steps(block)[block->step_count - 1];
		departure->site = block->site;
		thread->pc = block->pc + departure->step.offset;
		if (block->pc == thread->hooked_pc)
			thread->hooked_pc = 0;
		return;
	}
	departure->kind = DEPART_LINK;
	departure->block = block;
	departure->link = link;
	thread->pc = link == LINK_TAKEN ? block->target : block->pc + block->next;
}

/* False if the thread is to go straight back to where it was. */
static bool leave_midway(struct thread *thread, unsigned kind, uint64_t address,
			 struct departure *departure)
{
	struct whereabouts found;

	locate(thread, address, &found);
	if (kind == EXIT_OVERFLOW && !sampler_overflow(thread, &found)) {
		thread->resume = address;
		return false;
	}
	abandon_block(thread, &found);
	if (kind == EXIT_STALE) {
		departure->kind = DEPART_STALE;
		departure->block = found.block;
	}
	if (kind == EXIT_INTERRUPTED && (uint64_t)thread->signals.info.si_addr == address &&
	    signal_is_fault(&thread->signals.info))
		thread->signals.info.si_addr = (void *)thread->pc;
	return true;
}

static bool read_exit(struct thread *thread, struct departure *departure)
{
	unsigned kind = thread->exit & ((1U << EXIT_KIND_BITS) - 1);
	uint32_t argument = thread->exit >> EXIT_KIND_BITS;

	departure->generation = cache.generation;
	switch (kind) {
	case EXIT_NONE:
		return true;
	case EXIT_TAKEN:
	case EXIT_NEXT:
		leave_by_link(thread, &cache.blocks[argument],
			      kind == EXIT_TAKEN ? LINK_TAKEN : LINK_NEXT, departure);
		return true;
	case EXIT_MISS:
		departure->kind = DEPART_MISS;
		abandon_lookup(thread);
		if (!is_canonical(thread->pc) && thread->last_indirect)
			take_back_branch(thread);
		return true;
	case EXIT_INTERRUPTED:
		if (cache_holds(thread->resume))
			return leave_midway(thread, kind, thread->resume, departure);
		abandon_lookup(thread);
		return true;
	default:
		return leave_midway(thread, kind, (uint64_t)cache.code + argument, departure);
	}
}

static void carry_out(struct thread *thread, const struct departure *departure)
{
	uint64_t next = thread->pc + departure->step.length;

	switch (departure->form) {
	case FORM_SYSCALL:
	case FORM_INTERRUPT:
		if (!syscall_perform(thread, next, departure->form == FORM_INTERRUPT) &&
		    departure->site)
			counters_adjust_step(thread, departure->site, departure->step, -1);
		break;
	case FORM_CPUID:
		emulate_cpuid(thread);
		thread->pc = next;
		break;
	case FORM_HOOK:
		triggers_fire(thread);
		break;
	default:
		break;
	}
}

/* Goes in as an indirect branch would, which needs no lock. */
static void enter_by_lookup(struct thread *thread)
{
	thread->spills[TARGET] = thread->registers[TARGET];
	thread->spills[RCX] = thread->registers[RCX];
	thread->registers[TARGET] = thread->pc;
	thread->last_indirect = 0;
	cache_enter(thread);
	thread->resume = (uint64_t)cache.entries[thread->pc % ENTRY_TABLE_SIZE];
}

static struct block *find_block(struct thread *thread, const struct departure *departure,
				bool alone, struct refusal *refusal)
{
	enum arrival arrival = departure->kind == DEPART_MISS ? ARRIVE_INDIRECTLY : ARRIVE_DIRECTLY;

	if (thread->view->native) {
		*refusal = (struct refusal){ .obstacle = OBSTACLE_INSTRUCTION };
		return NULL;
	}
	if (departure->kind == DEPART_STALE && departure->generation == cache.generation)
		cache_discard_run(departure->block);

	struct block *block = translate(thread->pc, alone ? ARRIVE_ALONE : arrival, refusal);

	if (block && !alone && departure->kind == DEPART_LINK &&
	    departure->generation == cache.generation)
		cache_relink(departure->block, departure->link, block);
	return block;
}

/* False if there is a signal to deliver or an obstacle to face first. */
static bool enter(struct thread *thread, const struct departure *departure)
{
	bool alone = thread->sampling.delayed_count || triggers_have_fired(thread);
	struct refusal refusal = { 0 };

	if (departure->kind == DEPART_PLAIN && !alone) {
		enter_by_lookup(thread);
		return true;
	}
	translator_lock();

	struct block *block = find_block(thread, departure, alone, &refusal);

	if (block) {
		atomic_store_explicit(&thread->in_cache, true, memory_order_relaxed);
		thread->resume = (uint64_t)block_code(block);
	}
	translator_unlock();
	if (!block && refusal.obstacle)
		thread->obstacle = refusal.obstacle;
	else if (!block)
		signal_raise(thread, refusal.fault);
	return block;
}

void dispatch(struct thread *thread)
{
	struct departure departure = { DEPART_PLAIN };

	if (!read_exit(thread, &departure))
		return;
	cache_leave(thread);
	carry_out(thread, &departure);
	for (;; departure.kind = DEPART_PLAIN) {
		if (thread->pending)
			signal_deliver(thread);
		else if (thread->obstacle || (thread->flags & TRAP_FLAG))
			go_native(thread);
		else if (enter(thread, &departure))
			return;
	}
}
