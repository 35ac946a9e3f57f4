/* What a unit always adds, for the model and for its listener. */
#include "translator/arch/x86_64/replay/routine.h"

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

void write_owed(struct routine *routine)
{
	const struct owed_sums *owed = &routine->owed;

	if (owed->distance)
		write_distance(routine);
	if (owed->count)
		emit_load(&routine->out, RAX, IN_MODEL(sums));
	for (size_t i = 0; i < owed->count; i++)
		write_sum(&routine->out, at_register(RAX, owed->sums[i].offset),
			  owed->sums[i].amount);
	routine->owed.count = 0;
}

void write_sums(struct routine *routine, const struct routine_report *report)
{
	const struct unit *unit = routine->unit;
	unsigned parts = routine->replayer->options->parts;
	struct emitter *out = &routine->out;

	if (parts & PART_TIME) {
		emit_arithmetic(out, WIDE, GROUP_1_ADD, ISSUED,
				(int32_t)unit_share(unit, MODEL_TICKS, unit->step_count));
		emit_arithmetic(out, WIDE, GROUP_1_ADD, PROGRESS,
				(int32_t)unit_progress(unit, unit->step_count));
	}
	if (parts & PART_ACCESSES) {
		write_sum(out, IN_MODEL(counts[MODEL_LOADS]),
			  unit_share(unit, MODEL_LOADS, unit->step_count));
		write_sum(out, IN_MODEL(counts[MODEL_STORES]),
			  unit_share(unit, MODEL_STORES, unit->step_count));
	}
	owe(&routine->owed, report);
	if (report->leaves_odometer) {
		write_distance(routine);
		emit_store(out, in_entry(unit->word_count - 1U), RCX);
	}
	if (!routine->next || report->then || routine->owed.count > REPORT_SUM_LIMIT)
		write_owed(routine);
	if (report->calls_listener)
		emit_transfer(out, OPCODE_CALL, routine->replayer->thunks[THUNK_LISTEN]);
	emit_arithmetic(out, WIDE, GROUP_1_ADD, ENTRY, in_entry(unit->word_count).displacement);
	if (report->then)
		write_c_call(out, GROUP_5_CALL, (uintptr_t)report->then);
}
