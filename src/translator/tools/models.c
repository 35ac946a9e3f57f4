/*
 * The tool that traces blocks, and runs the trace through a model of each thread's own. The log is
 * emptied when it fills, and whenever the thread leaves the cache.
 */
#include "translator/tools/models.h"

#include <sys/mman.h>

#include "translator/core/arch.h"
#include "translator/core/cache.h"
#include "translator/tools/model_counts.h"
#include "translator/tools/routines.h"
#include "translator/tools/vdso.h"

enum {
	PIECE_WORDS = 32768,
	/* A byte of code can add three words, and the log's slack takes what this much does. */
	UNCHECKED_BYTES = 1024,
	SLACK_WORDS = UNCHECKED_BYTES * 3 + 2 * (CAPTURE_LIMIT + 1) + 1,
	LOG_WORDS = PIECE_WORDS + SLACK_WORDS,
};

struct tracing {
	void *memory;        /* for the model; the next thread to have this part gets it too */
	struct model *model; /* NULL until it is needed */
	struct piece_end end;
	uint64_t kernel_ticks; /* for the next piece that has an entry */
	uint64_t *piece;
	uint64_t logs[2 * LOG_WORDS]; /* only a model that keeps time needs the second */
};

const struct model_client *model_client;

static struct model_options options;
static int32_t tracing_offset;
static bool always_checks;

static struct tracing *tracing_of(const struct thread *thread)
{
	return thread_part(thread, tracing_offset);
}

static void begin_piece(struct thread *thread)
{
	struct tracing *tracing = tracing_of(thread);
	uint64_t words = model_client->headroom ? model_client->headroom(thread) : PIECE_WORDS;
	size_t start =
		tracing->model && (options.parts & PART_TIME)
			? history_next_piece(&tracing->model->history, tracing->logs, LOG_WORDS)
			: 0;

	thread->trace_head = tracing->piece = tracing->logs + start;
	/* The kernel's work can bring many samples, which are to have the stack of its call. */
	words = tracing->kernel_ticks && model_client->always_checks
			? 1
			: MIN(words, PIECE_WORDS - start % LOG_WORDS);
	arch_set_trace_limit(thread, tracing->piece + MAX(words, 1));
	tracing->end = (struct piece_end){ 0 };
}

static bool has_model(struct thread *thread)
{
	struct tracing *tracing = tracing_of(thread);
	struct model_options own = options;

	if (tracing->model)
		return true;
	if (!tracing->memory)
		tracing->memory = memory_reserve(model_size(&options));
	if (!tracing->memory) {
		process.view.shared->obstacles[OBSTACLE_NO_MODEL] = 1;
		return false;
	}
	own.context = thread;
	tracing->model = model_start(tracing->memory, &own);
	return true;
}

void models_run(struct model *model, const struct trace_piece *piece)
{
	model_count_in_kernel(model, (struct spot){ piece->words }, piece->kernel_ticks);
	model_run(model, piece->words, piece->count, piece->end);
}

static void run_piece(struct thread *thread, uint64_t pc, const uint64_t *registers)
{
	struct tracing *tracing = tracing_of(thread);
	struct trace_piece piece = { tracing->piece, (size_t)(thread->trace_head - tracing->piece),
				     tracing->end, registers, tracing->kernel_ticks };

	piece.end.next_pc = pc;
	if (piece.count && has_model(thread))
		model_client->run(tracing->model, &piece);
	if (piece.count)
		tracing->kernel_ticks = 0;
	begin_piece(thread);
}

/* A block that is under way has its entry moved, to begin the next piece. */
static void run_piece_before(struct thread *thread, const struct whereabouts *found)
{
	size_t words = unit_numbered(block_probes(found->block)[0].word)->word_count;
	const uint64_t *entry = thread->trace_head -= words;

	run_piece(thread, found->block->pc, found->registers);
	memmove(thread->trace_head, entry, words * sizeof(*entry));
	thread->trace_head += words;
}

static void ran_out(struct thread *thread, const struct whereabouts *found, struct probe probe)
{
	(void)probe;
	if (found->mark.probed && found->mark.stance == BEFORE_STEP)
		run_piece_before(thread, found);
	else
		run_piece(thread, found->pc, found->registers);
}

static void leaving(struct thread *thread)
{
	run_piece(thread, thread->pc, thread->registers);
}

/* A block's entry is there from its start, so steps are only ever taken back. */
static void recount(struct thread *thread, struct probe probe, struct stretch steps, int change)
{
	(void)probe;
	if (change < 0 && thread->in_cache)
		tracing_of(thread)->end.steps_left = steps.count;
}

/* The words that follow a step which repeats, from the registers as it has left them. */
static void finish_repeat(struct thread *thread, const struct unit *unit, uint64_t *entry,
			  size_t position)
{
	struct repeat_gauges gauges = unit->steps[position].gauges;
	uint64_t mask = gauges.are_narrow ? UINT32_MAX : UINT64_MAX;
	uint64_t *words = entry + unit_repeat_word(unit, position);

	words[COUNT_AFTER] = thread->registers[gauges.counter] & mask;
	words[ADDRESS_AFTER] = (thread->registers[gauges.address] & mask) +
			       (gauges.in_thread_data ? thread->thread_data : 0);
}

/* The thread may have stopped within such a step, or before it could capture what that left. */
static void abandoned(struct thread *thread, const struct whereabouts *found)
{
	struct tracing *tracing = tracing_of(thread);
	struct probe probe = block_probes(found->block)[0];
	size_t position = found->mark.position;

	if (!found->mark.probed || probe.kind != PROBE_TRACE || !(options.parts & PART_STRINGS) ||
	    thread->trace_head == tracing->piece)
		return;

	const struct unit *unit = unit_numbered(probe.word);
	uint64_t *entry = thread->trace_head - unit->word_count;
	const struct unit_step *step = &unit->steps[position];

	tracing->end.is_midway =
		position < unit->step_count && class_repeats(step->class) && found->mark.copying;
	if (tracing->end.is_midway)
		finish_repeat(thread, unit, entry, position);
	else if (position && class_repeats(step[-1].class))
		finish_repeat(thread, unit, entry, position - 1);
}

/* A path that does not check for room only goes forwards, within one aligned stretch of code. */
static bool stays_near(const struct block *block)
{
	unsigned branch = step_branch(block_steps(block)[block->step_count - 1]);
	uint64_t end = block->pc + (uint64_t)block->next,
		 limit = (block->pc | (UNCHECKED_BYTES - 1));

	return end <= limit && !is_indirect(branch) &&
	       (!branch || (block->target >= end && block->target <= limit));
}

static struct probe plan_trace(const struct block *block, const struct instruction *items,
			       struct trace_plan *trace)
{
	if (process.settings.models_wait)
		return (struct probe){ 0 };

	uint32_t number = units_find(block, items, &trace->captures);

	trace->header = number * (uint32_t)sizeof(struct unit_slot);
	/* These are exact, so they must not wait in the log of a thread that may never empty it. */
	trace->leaves_after_repeats = model_client->events >> MODEL_STRING_BYTES & 1;
	trace->checks_room =
		always_checks || !stays_near(block) || vdso_role_of(block->pc) == VDSO_ENTRY;
	trace->may_check_late = !model_client->always_checks;
	return (struct probe){ .word = number & 0xffffff, .kind = PROBE_TRACE };
}

static void narrow(uint64_t pc, struct run_rules *rules)
{
	(void)pc;
	if (process.settings.models_wait)
		return;
	rules->follows_jumps = rules->has_side_exits = false;
	rules->block_steps = MIN(rules->block_steps, UNIT_STEP_LIMIT);
}

static void flush(struct thread *thread)
{
	if (units_lapse() && tracing_of(thread)->model)
		model_forget_units(tracing_of(thread)->model);
}

static void attach(struct thread *thread)
{
	if (model_client->attach)
		model_client->attach(thread);
	begin_piece(thread);
}

static void add_kernel_ticks(struct thread *thread, uint64_t ticks)
{
	if (!ticks || process.settings.models_wait)
		return;
	tracing_of(thread)->kernel_ticks += ticks;
	if (model_client->always_checks)
		begin_piece(thread);
}

static void repaged(struct thread *thread, struct page_change change)
{
	add_kernel_ticks(thread, model_change_pages(&options, tracing_of(thread)->model, change));
}

static void kernel_worked(struct thread *thread, struct kernel_work work)
{
	add_kernel_ticks(thread, model_ticks_in_kernel(&options, work));
}

void models_drop(struct thread *thread)
{
	struct model *model = TAKE(tracing_of(thread)->model);

	tracing_of(thread)->kernel_ticks = 0;
	if (model && kernel_call(SYS_madvise, model, model_size(&options), MADV_DONTNEED))
		memset(model, 0, model_size(&options));
}

/* A fork keeps its parent's caches, and a new thread has empty ones. */
static void born(struct thread *thread, struct birth birth)
{
	if (birth.is_copy)
		routines_unlock();
	else
		models_drop(thread);
}

static void ending(struct thread *thread, enum ending how, int fatal_signal)
{
	(void)fatal_signal;
	if (how == THREAD_ENDS)
		models_drop(thread);
}

bool models_start(const struct model_client *client)
{
	model_client = client;
	vdso_start();
	options = (struct model_options){ .setup = process.settings.model,
					  .parts = client->parts,
					  .modifies_as_store = client->modifies_as_store,
					  .alias = vdso_alias(),
					  .listener = client->listener };
	if (options.parts & PART_TIME)
		options.fresh_pages = memory_reserve(sizeof(*options.fresh_pages));
	if (((options.parts & PART_TIME) && !options.fresh_pages) || !units_start(&options)) {
		process.view.shared->obstacles[OBSTACLE_NO_MODEL] = 1;
		return false;
	}
	always_checks = client->always_checks || !(options.parts & (PART_CODE | PART_BRANCHES));
	tracing_offset = thread_reserve(sizeof(struct tracing));
	process.wants.kernel_work = options.parts & PART_PAGES;
	process.wants.trace = !process.settings.models_wait;
	return true;
}

static bool start(void)
{
	const struct model_client *client = model_counts_start();

	return client && models_start(client);
}

const struct tool models_tool = {
	.start = start,
	.narrow = narrow,
	.plan_trace = plan_trace,
	.flush = flush,
	.ran_out = ran_out,
	.recount = recount,
	.abandoned = abandoned,
	.leaving = leaving,
	.attach = attach,
	.repaged = repaged,
	.kernel_worked = kernel_worked,
	.born = born,
	.ending = ending,
};
