/* What a unit always adds, for the model and for its listener. */
#include "translator/arch/x86_64/replay/routine.h"

enum {
	NEAR_BYTES = 88 /* past this, an entry's words would need long displacements */
};

static void write_sum(struct emitter *out, struct address sum, uint64_t amount)
{
	if (amount)
		emit_arithmetic_at(out, WIDE, GROUP_1_ADD, sum, (int32_t)amount);
}

static void owe(struct owed_sums *owed, const struct routine_report *report)
{
	owed->distance += report->distance;
	for (const struct report_sum *sum = report->sums; sum < report->sums + report->sum_count;
	     sum++) {
		size_t i = 0;

		while (i < owed->count && owed->sums[i].offset != sum->offset)
			i++;
		if (i == owed->count)
			owed->sums[owed->count++] = (struct report_sum){ sum->offset };
		owed->sums[i].amount += sum->amount;
	}
}

/* Leaves the odometer in %rcx. */
static void write_distance(struct routine *routine)
{
	emit_move_constant(&routine->out, RCX, routine->owed.distance);
	emit_access(&routine->out, WIDE, OPCODE_ADD_FROM, RCX, IN_MODEL(backlog.odometer));
	emit_store(&routine->out, IN_MODEL(backlog.odometer), RCX);
	routine->owed.distance = 0;
}

static void write_step(struct emitter *out, enum reg reg, int32_t *owed)
{
	if (*owed)
		emit_arithmetic(out, WIDE, GROUP_1_ADD, reg, *owed);
	*owed = 0;
}

void write_owed(struct routine *routine)
{
	struct owed_sums *owed = &routine->owed;

	if (owed->distance)
		write_distance(routine);
	if (owed->count)
		emit_load(&routine->out, RAX, IN_MODEL(sums));
	for (size_t i = 0; i < owed->count; i++)
		write_sum(&routine->out, at_register(RAX, owed->sums[i].offset),
			  owed->sums[i].amount);
	owed->count = 0;
	write_new_time(routine);
	write_step(&routine->out, ISSUED, &owed->ticks);
	write_step(&routine->out, PROGRESS, &owed->progress);
	write_step(&routine->out, ENTRY, &owed->bytes);
}

/* What a path owes must fit a displacement. */
static void owe_time(struct routine *routine)
{
	const struct unit *unit = routine->unit;
	int32_t progress = (int32_t)unit_progress(unit, unit->step_count);

	if (progress > INT32_MAX - routine->owed.progress)
		write_step(&routine->out, PROGRESS, &routine->owed.progress);
	routine->owed.progress += progress;
	routine->owed.ticks += (int32_t)unit_share(unit, MODEL_TICKS, unit->step_count);
}

void write_sums(struct routine *routine, const struct routine_report *report)
{
	const struct unit *unit = routine->unit;
	struct emitter *out = &routine->out;

	if (keeps_time(routine->replayer))
		owe_time(routine);
	if (routine->replayer->options->parts & PART_ACCESSES) {
		write_sum(out, IN_MODEL(counts[MODEL_LOADS]),
			  unit_share(unit, MODEL_LOADS, unit->step_count));
		write_sum(out, IN_MODEL(counts[MODEL_STORES]),
			  unit_share(unit, MODEL_STORES, unit->step_count));
	}
	owe(&routine->owed, report);
	if (report->leaves_odometer) {
		write_distance(routine);
		emit_store(out, in_entry(routine, unit->word_count - 1U), RCX);
	}
	if (report->calls_listener)
		write_help(routine, out, THUNK_LISTEN, 0);
	routine->owed.bytes = at_next_header(routine).displacement;
	if (!routine->next || report->then || routine->owed.count > REPORT_SUM_LIMIT)
		write_owed(routine);
	if (routine->owed.bytes > NEAR_BYTES)
		write_step(out, ENTRY, &routine->owed.bytes);
	if (report->then)
		write_entry_call(out, (uintptr_t)report->then);
}
