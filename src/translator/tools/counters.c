/* The tool that counts: giving threads their slots in the session, and taking them back. */
#include "translator/tools/counters.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "translator/core/cache.h"

enum {
	RECLAIM_SLACK = 64,
	BEING_RECLAIMED = INT32_MAX,
	NO_SLOT = SESSION_SLOT_LIMIT,
};

static int32_t slot_offset; /* of its counters */
static counter_alarm *alarm_handler;
static loop_notice *loop_handler;
static bool has_stood_down;
static struct plan last_plan;
static counter_report *_Atomic addition_report;

struct slot counters_of(const struct thread *thread)
{
	int64_t *values = thread_part(thread, slot_offset);

	return (struct slot){ values, values + process.view.sizes.site_limit };
}

struct probe counters_probe(uint32_t site)
{
	return site ? probe_at(alarm_handler ? PROBE_ALARM : PROBE_COUNT,
			       slot_offset + (int32_t)(site * sizeof(int64_t)))
		    : (struct probe){ 0 };
}

uint32_t counters_site_of(struct probe probe)
{
	return (uint32_t)(probe_offset(probe) - slot_offset) / sizeof(int64_t);
}

void counters_add(struct thread *thread, uint32_t site, int64_t executions)
{
	counter_report *report = addition_report;

	counters_of(thread).bases[site] += executions;
	if (report)
		report(thread, site);
}

void counters_report_additions(counter_report *report)
{
	addition_report = report;
}

struct plan counters_last_plan(void)
{
	return last_plan;
}

int32_t counters_base_offset(uint32_t site)
{
	return slot_offset + (int32_t)((process.view.sizes.site_limit + site) * sizeof(int64_t));
}

bool counters_own(struct probe probe)
{
	return tools[probe.tool]->recount == sites_recount;
}

void counters_set_alarms(counter_alarm *handler)
{
	alarm_handler = handler;
}

void counters_keep_alarms_to_loops(loop_notice *handler)
{
	loop_handler = handler;
}

/* Every path that has no end has such a block, or else calls or goes through a stub. */
static bool may_loop(const struct block *block)
{
	unsigned branch = step_branch(block_steps(block)[block->step_count - 1]);

	return (branch == PERF_BR_IND && !block->jumps_by_slot) ||
	       ((branch == PERF_BR_COND || branch == PERF_BR_UNCOND) &&
		block->target < block->pc + (uint64_t)block->next);
}

static struct plan plan(const struct block *block)
{
	struct plan plan = has_stood_down ? (struct plan){ 0 } : sites_plan(block);

	if (loop_handler && !may_loop(block))
		plan.when_run.kind = PROBE_COUNT;
	else if (loop_handler && plan.when_run.word)
		loop_handler(counters_site_of(plan.when_run));
	return last_plan = plan;
}

void counters_stand_down(void)
{
	has_stood_down = true;
}

static void ran_out(struct thread *thread, const struct whereabouts *found, struct probe probe)
{
	alarm_handler(thread, found, counters_site_of(probe));
}

static void empty_slot(size_t index)
{
	struct session_view *view = &process.view;
	struct slot slot = session_slot(view, index);
	uint32_t site_count = session_site_count(view);

	for (uint32_t site = 0; site < site_count; site++) {
		int64_t executions = slot_executions(slot, site);

		if (!executions && !slot.values[site])
			continue;
		if (process.settings.profile)
			view->profile[site] += executions;
		slot.values[site] = slot.bases[site] = 0;
	}
	view->shared->slot_owners[index] = 0;
}

static void close_ledger(struct session_thread *record, size_t index)
{
	struct ledger ledger = record->ledger;

	if (ledger.slot == index + 1) {
		uint64_t *totals = record->totals[~ledger.version & 1];

		memcpy(totals, record->totals[ledger.version & 1], sizeof(record->totals[0]));
		session_add_slot(&process.view, session_slot(&process.view, index), totals);
		record->ledger = (struct ledger){ 0, (uint16_t)(ledger.version + 1) };
	}
	empty_slot(index);
}

/* A thread that was killed, or ended by another's exit or exec, has left its slot behind. */
static void reclaim_slots(void)
{
	struct session *shared = process.view.shared;
	uint32_t alive = 0;

	for (size_t i = 0; i < process.view.sizes.slot_limit; i++) {
		uint32_t owner = shared->slot_owners[i];

		if (!owner || owner > process.view.sizes.thread_limit)
			continue;

		struct session_thread *record = &shared->threads[owner - 1];

		if (!record->foreign_ids &&
		    kernel_call(SYS_tgkill, record->pid, record->tid, 0) == -ESRCH &&
		    atomic_compare_exchange_strong(&shared->slot_owners[i], &owner,
						   BEING_RECLAIMED))
			close_ledger(record, i);
		else
			alive++;
	}
	shared->reclaim_at = MIN(2 * alive + RECLAIM_SLACK, process.view.sizes.slot_limit);
}

static size_t claim_slot_below(uint32_t owner, size_t limit)
{
	_Atomic uint32_t *owners = process.view.shared->slot_owners;

	for (size_t i = 0; i < limit; i++) {
		uint32_t nobody = 0;

		if (!owners[i] && atomic_compare_exchange_strong(&owners[i], &nobody, owner))
			return i;
	}
	return NO_SLOT;
}

static size_t claim_slot(const struct thread *thread)
{
	uint32_t owner = (uint32_t)thread_number(thread);
	size_t limit = process.view.sizes.slot_limit;
	size_t usual = MAX(process.view.shared->reclaim_at, RECLAIM_SLACK);
	size_t index = claim_slot_below(owner, MIN(usual, limit));

	if (index != NO_SLOT)
		return index;
	/* Only tally can empty a slot that has a book. */
	if (!thread->foreign_ids && !process.view.sizes.book_size)
		reclaim_slots();
	return claim_slot_below(owner, limit);
}

static void *start_of_slot(const struct thread *thread)
{
	return thread_part(thread, slot_offset - (int32_t)process.view.sizes.book_size);
}

/* With an old size of 0, mremap() maps shared memory a second time. */
static bool map_slot(struct thread *thread, size_t index)
{
	size_t size = session_slot_size(process.view.sizes);

	return !kernel_failed(kernel_call(SYS_mremap, process.view.slots + index * size, 0, size,
					  MREMAP_MAYMOVE | MREMAP_FIXED, start_of_slot(thread)));
}

static void count_in_private(struct thread *thread)
{
	process.view.shared->obstacles[OBSTACLE_TOO_MANY_THREADS]++;
	if (kernel_failed(kernel_call(SYS_mmap, start_of_slot(thread),
				      session_slot_size(process.view.sizes), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
				      0)))
		thread->obstacle = OBSTACLE_RESOURCES;
}

static void attach(struct thread *thread)
{
	struct session_thread *record = thread->record;

	if (!record) {
		count_in_private(thread);
		return;
	}

	size_t index = claim_slot(thread);
	struct ledger ledger = record->ledger;

	if (index != NO_SLOT && map_slot(thread, index)) {
		record->ledger = (struct ledger){ (uint16_t)(index + 1), ledger.version };
		return;
	}
	if (index != NO_SLOT)
		process.view.shared->slot_owners[index] = 0;
	count_in_private(thread);
}

/* Moves the counts into the thread's record, and frees its slot. */
static void detach(struct thread *thread)
{
	if (!thread->record)
		return;

	struct ledger ledger = thread->record->ledger;

	kernel_call(SYS_prctl, PR_GET_NAME, thread->record->comm);
	if (ledger.slot)
		close_ledger(thread->record, ledger.slot - 1U);
}

void counters_read(struct thread *thread, uint64_t counts[SOFT_EVENT_COUNT])
{
	memset(counts, 0, SOFT_EVENT_COUNT * sizeof(*counts));
	if (thread->record) {
		struct ledger ledger = thread->record->ledger;

		memcpy(counts, thread->record->totals[ledger.version & 1],
		       SOFT_EVENT_COUNT * sizeof(*counts));
	}
	session_add_slot(&process.view, counters_of(thread), counts);
	grains_to_events(counts);
}

static void make_up(struct thread *thread, struct probe probe, const struct block *block)
{
	(void)block;
	counters_add(thread, counters_site_of(probe), 1);
}

static bool start(void)
{
	slot_offset = thread_reserve_shared(session_slot_size(process.view.sizes)) +
		      (int32_t)process.view.sizes.book_size;
	process.wants.file_names |= process.settings.profile;
	sites_start();
	return true;
}

const struct tool counters_tool = {
	.start = start,
	.shares_code = true,
	.narrow = sites_narrow,
	.plan = plan,
	.ran_out = ran_out,
	.recount = sites_recount,
	.make_up = make_up,
	.attach = attach,
	.detach = detach,
};
