#include "kernel/shedding.h"

enum {
	/*
	 * A loss shows within a round of the records around it, which wait one more for their turn.
	 */
	ROUNDS_IN_DOUBT = 3
};

struct exec_step {
	uint32_t type;
	pid_t tid;
};

struct tally_error *shedding_add(struct shedding *shedding, const struct record *record)
{
	struct exec_step step = { record->type };

	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		step.tid = record->comm.tid;
	else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		step.tid = record->mmap.tid;
	else if (record->type == PERF_RECORD_EXIT)
		step.tid = record->task.tid;
	if (!step.tid || shedding->happened)
		return NULL;
	return order_push(&shedding->order, record->time, NULL, &step, sizeof(step));
}

static struct tally_error *take_step(struct shedding *shedding, const struct exec_step *step)
{
	task_list *in_exec = &shedding->in_exec;

	if (step->type == PERF_RECORD_COMM)
		return array_push(in_exec, step->tid);
	for (size_t i = in_exec->count; i--;) {
		if (in_exec->items[i] != step->tid)
			continue;
		shedding->happened |= step->type == PERF_RECORD_EXIT;
		in_exec->items[i] = in_exec->items[--in_exec->count];
	}
	return NULL;
}

struct tally_error *shedding_end_round(struct shedding *shedding, bool may_have_lost)
{
	if (may_have_lost) {
		shedding->may_have_missed = true;
		shedding->blind_rounds = ROUNDS_IN_DOUBT;
		shedding->in_exec.count = 0;
	}
	order_end_round(&shedding->order);
	for (const struct queued_record *next; (next = order_pop(&shedding->order));)
		if (!shedding->blind_rounds)
			TRY(take_step(shedding, (const void *)next->bytes));
	shedding->blind_rounds -= shedding->blind_rounds > 0;
	return NULL;
}

void shedding_free(struct shedding *shedding)
{
	order_free(&shedding->order);
	array_free(&shedding->in_exec);
}
