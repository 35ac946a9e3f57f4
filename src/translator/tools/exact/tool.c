/* The tool that keeps exact profiles. See profiler.h. It stands in for the models' tool too. */
#include "translator/core/arch.h"
#include "translator/core/cache.h"
#include "translator/tools/exact/curfew.h"
#include "translator/tools/exact/gates.h"
#include "translator/tools/exact/log.h"
#include "translator/tools/exact/modelled.h"
#include "translator/tools/exact/moves.h"
#include "translator/tools/exact/rows.h"
#include "translator/tools/exact/steering.h"
#include "translator/tools/vdso.h"

enum {
	/* The words of a light profile's probes of the trace. */
	COUNTS_NOTHING = 1,
	COUNTS_STEPS,

	/* A loop that has turned so often drains the log, which a kill would lose. */
	TURNS_PER_DRAIN = 1 << 16,
};

static struct profiler *opened(struct thread *thread)
{
	struct profiler *profiler = profiler_of(thread);

	if (!profiler->is_open)
		profiler_open(profiler);
	return profiler;
}

/* `found` is NULL for a thread that is at thread.pc, or whose place does not matter. */
static void catch_up(struct thread *thread, const struct whereabouts *found)
{
	struct profiler *profiler = profiler_of(thread);

	profiler_hold(profiler);
	rows_follow_mappings(profiler);
	if (!profiler->is_light && found)
		models_tool.ran_out(thread, found, (struct probe){ 0 });
	else if (!profiler->is_light)
		models_tool.leaving(thread);
	log_drain(profiler);
	profiler_release(profiler);
	if (!profiler->is_light) {
		steer_by_time(profiler);
		steering_follow(profiler);
	}
}

static void ran_out(struct thread *thread, const struct whereabouts *found, struct probe probe)
{
	(void)probe;
	catch_up(thread, found);
	curfew_heed(profiler_of(thread));
}

static void set_alarm(struct thread *thread, uint32_t site)
{
	struct slot counters = counters_of(thread);

	profiler_hold(profiler_of(thread));
	counters.values[site] += TURNS_PER_DRAIN;
	counters.bases[site] += TURNS_PER_DRAIN;
	profiler_release(profiler_of(thread));
}

/* Or else its first turn would ring the alarm, and most loops have few. */
static void loop_made(uint32_t site)
{
	struct thread *thread = thread_current();

	if (profiler_of(thread)->is_open && counters_of(thread).values[site] <= 0)
		set_alarm(thread, site);
}

static void loop_ran_out(struct thread *thread, const struct whereabouts *found, uint32_t site)
{
	catch_up(thread, found);
	set_alarm(thread, site);
	curfew_heed(profiler_of(thread));
}

static void leaving(struct thread *thread)
{
	struct profiler *profiler = profiler_of(thread);

	if (!profiler->is_open)
		return;
	catch_up(thread, NULL);
	atomic_store_explicit(&profiler->book->is_running, false, memory_order_release);
}

/* Whatever was not light before has no piece of the trace pending. */
static void choose_mode(struct profiler *profiler)
{
	profiler->book->is_light = profiler->is_light = steering_is_light();
	if (profiler->is_light)
		log_start_clock(profiler);
	else
		models_tool.attach(profiler->thread);
}

static void entering(struct thread *thread)
{
	struct profiler *profiler = opened(thread);

	choose_mode(profiler);
	if (!profiler->is_light)
		steering_follow(profiler);
	/* Then the counters are all there is, and they are never behind. */
	profiler->book->is_running = !(profiler->is_light && process.settings.exact.without_calls);
	curfew_lift(thread);
	curfew_heed(profiler);
}

/* The block's own code would not have logged such a jump. */
static bool has_stayed_home(const struct thread *thread, struct probe probe,
			    const struct block *block)
{
	return block && block->tests_home &&
	       home_at(thread->pc).id == gates[gate_of_label(probe.word)].home;
}

static void make_up(struct thread *thread, struct probe probe, const struct block *block)
{
	struct profiler *profiler = profiler_of(thread);

	if (!profiler->is_open || has_stayed_home(thread, probe, block))
		return;
	log_append(profiler, probe.word);
	if (!block)
		catch_up(thread, NULL);
}

static void recount(struct thread *thread, struct probe probe, struct stretch steps, int change)
{
	struct profiler *profiler = profiler_of(thread);
	uint64_t count = probe.word == COUNTS_STEPS ? steps.count * (uint64_t)change : 0;

	if (thread->in_cache && profiler->is_light) {
		thread->trace_head =
			(uint64_t *)((uint64_t)thread->trace_head + (count << CLOCK_SHIFT));
	} else if (thread->in_cache) {
		models_tool.recount(thread, probe, steps, change);
	} else {
		profiler_hold(opened(thread));
		if (profiler->is_light)
			profiler->book->clocks[0] += count;
		else
			modelled_take_back(profiler, steps);
		profiler_release(profiler);
	}
}

/* A signal may come between a count and its test, and then the alarm would never ring again. */
static void abandoned(struct thread *thread, const struct whereabouts *found)
{
	const struct probe *probes = block_probes(found->block);

	if (!profiler_of(thread)->is_light)
		models_tool.abandoned(thread, found);
	for (size_t i = 0; i < found->block->run_probes; i++)
		if (probes[i].kind == PROBE_ALARM && counters_own(probes[i]) &&
		    counters_of(thread).values[counters_site_of(probes[i])] < 0)
			set_alarm(thread, counters_site_of(probes[i]));
}

static uint32_t gate_at(uint64_t pc)
{
	translator_lock();

	uint32_t gate = gate_of_interruption(pc);

	translator_unlock();
	return gate;
}

/* A book that is opened now must start where the thread was. */
static void handler_entered(struct thread *thread, struct station interrupted)
{
	uint64_t handler = thread->pc;

	if (process.settings.exact.without_calls)
		return;
	thread->pc = interrupted.pc;

	struct profiler *profiler = opened(thread);
	uint32_t gate = gate_at(interrupted.pc);

	thread->pc = handler;
	profiler_hold(profiler);
	rows_follow_mappings(profiler);
	moves_enter_handler(profiler, gate, interrupted, log_swap_load(profiler, LOAD_NONE));
	profiler_release(profiler);
}

static void handler_left(struct thread *thread, struct station system_call)
{
	if (process.settings.exact.without_calls)
		return;

	struct profiler *profiler = profiler_of(thread);
	uint32_t gate = gate_at(system_call.pc);

	profiler_hold(profiler);
	log_swap_load(profiler, moves_leave_handler(profiler, gate));
	profiler_release(profiler);
}

static void requested(struct thread *thread, struct request *request)
{
	steer_by_request(profiler_of(thread), request);
}

static void narrow(uint64_t pc, struct run_rules *rules)
{
	gates_narrow(pc, rules);
	if (!steering_is_light())
		models_tool.narrow(pc, rules);
}

static struct probe plan_trace(const struct block *block, const struct instruction *items,
			       struct trace_plan *trace)
{
	bool is_silent = vdso_role_of(block->pc) == VDSO_SILENT;

	gates_plan_trace(block, items, trace);
	/* Only the predictor cares where the last entry of a piece leads. */
	trace->drains_anywhere = !(model_client->parts & PART_BRANCHES);
	if (!steering_is_light())
		return models_tool.plan_trace(block, items, trace);
	trace->advance = is_silent ? 0 : (uint32_t)block->step_count << CLOCK_SHIFT;
	return (struct probe){ .word = is_silent ? COUNTS_NOTHING : COUNTS_STEPS,
			       .kind = PROBE_TRACE };
}

static void attach(struct thread *thread)
{
	profiler_of(thread)->is_open = false;
	profiler_of(thread)->ending = THREAD_ENDS;
}

static void detach(struct thread *thread)
{
	profiler_close(profiler_of(thread));
}

static void born(struct thread *thread, struct birth birth)
{
	models_tool.born(thread, birth);
	profiler_born(thread, birth);
}

static void named(struct thread *thread, const struct naming *naming)
{
	if (naming->by_exec)
		profiler_first(thread);
}

static void ending(struct thread *thread, enum ending how, int fatal_signal)
{
	models_tool.ending(thread, how, fatal_signal);
	opened(thread)->book->fatal_signal = fatal_signal;
	profiler_of(thread)->ending = how;
	if (how != THREAD_ENDS)
		curfew_call(thread);
}

static void mapped(struct thread *thread, const struct mapping *mapping)
{
	homes_note(thread, mapping);
}

static void flush(struct thread *thread)
{
	models_tool.flush(thread);
}

static void repaged(struct thread *thread, struct page_change change)
{
	models_tool.repaged(thread, change);
}

static void kernel_worked(struct thread *thread, struct kernel_work work)
{
	models_tool.kernel_worked(thread, work);
}

static bool start(void)
{
	if (!measures_width())
		return false;
	process.wants.file_names = process.wants.fatal_signals = true;
	process.wants.requests = process.settings.exact.requests;
	profiler_offset = thread_reserve(sizeof(struct profiler));
	if ((size_t)profiler_offset + sizeof(struct profiler) > 1 << CLOCK_SHIFT)
		translator_abort("the log of calls lies too far into the thread");
	if (!homes_start() || !gates_start() || !models_start(modelled_client()))
		translator_abort("no memory for the profile; raise `ulimit -v`");
	steering_start();
	if (process.settings.exact.without_calls)
		return true;
	counters_set_alarms(loop_ran_out);
	counters_keep_alarms_to_loops(loop_made);
	return true;
}

const struct tool exact_tool = {
	.start = start,
	.narrow = narrow,
	.plan = gates_plan,
	.plan_trace = plan_trace,
	.flush = flush,
	.requested = requested,
	.ran_out = ran_out,
	.recount = recount,
	.make_up = make_up,
	.abandoned = abandoned,
	.leaving = leaving,
	.entering = entering,
	.handler_entered = handler_entered,
	.handler_left = handler_left,
	.attach = attach,
	.detach = detach,
	.bearing = profiler_bearing,
	.bereft = profiler_bereft,
	.born = born,
	.ending = ending,
	.named = named,
	.mapped = mapped,
	.repaged = repaged,
	.kernel_worked = kernel_worked,
};
