/* A path of units as one routine, which is left wherever the trace goes another way. */
#include "model/branches.h"
#include "translator/arch/x86_64/replay/routine.h"

enum {
	ROUTINE_ALIGNMENT = 16 /* a whole cache line is no quicker, and takes more memory */
};

/* All that follows the checks, up to the next entry. */
static void write_ending(struct routine *routine, const struct leg *leg, bool taken)
{
	write_outcome(routine, leg, taken);
	write_sums(routine, &leg->report);
}

static void write_way_out(struct routine *routine, const struct leg *leg, bool taken)
{
	write_ending(routine, leg, taken);
	write_dispatch(routine->replayer, &routine->out);
}

/* Returns the end of a jump that is taken if the conditional branch has gone that way. */
static uint8_t *write_way_test(struct routine *routine, bool taken)
{
	struct emitter *out = &routine->out;

	emit_load(out, RAX, at_next_header(routine));
	emit_arithmetic_at(out, NARROW, GROUP_1_CMP,
			   in_slot(routine->replayer, offsetof(struct unit_slot, signature)),
			   target_signature(unit_end(routine->unit)));
	emit_transfer(out, OPCODE_JCC | (taken ? CONDITION_NOT_EQUAL : CONDITION_EQUAL), out->at);
	return out->at;
}

/* Beyond a conditional branch's two ways. Without a predictor, a unit does not say how it ends. */
static bool may_fan_out(const struct routine *routine)
{
	return !(routine->replayer->options->parts & PART_BRANCHES) ||
	       (routine->unit->flow & (FLOW_COMPUTED | FLOW_RETURNS));
}

/*
 * Whatever follows. Each way of a conditional branch gets a jump, which has only one target. Where
 * the path expects a unit, another comes only at a piece's end or in new code, and gets no code.
 */
static void write_open_ending(struct routine *routine, const struct leg *leg,
			      const struct owed_sums *owed)
{
	bool taken = !leg->next || branch_is_taken(leg->unit, (uint16_t)leg->next->signature);

	routine->unit = leg->unit;
	routine->next = NULL;
	routine->owed = *owed;
	if (leg->unit->flow & FLOW_CONDITIONAL) {
		uint8_t *as_expected = write_way_test(routine, taken);

		write_way_out(routine, leg, !taken);
		routine->owed = *owed;
		aim_transfer(as_expected, routine->out.at);
	}
	if (!leg->next || may_fan_out(routine)) {
		write_way_out(routine, leg, taken);
		return;
	}
	write_owed(routine);
	emit_transfer(&routine->out, OPCODE_JMP, routine->replayer->plain_ending);
}

/* Returns the end of a jump that is taken if another unit follows. */
static uint8_t *write_expected_ending(struct routine *routine, const struct leg *leg)
{
	const char *slots = (const char *)routine->replayer->options->slots;

	emit_arithmetic_at(&routine->out, WIDE, GROUP_1_CMP, at_next_header(routine),
			   (int32_t)((const char *)leg->next - slots));
	emit_transfer(&routine->out, OPCODE_JCC | CONDITION_NOT_EQUAL, routine->out.at);

	uint8_t *strays = routine->out.at;

	routine->next = leg->next;
	write_ending(routine, leg, branch_is_taken(leg->unit, (uint16_t)leg->next->signature));
	return strays;
}

const void *arch_write_routine(struct replayer *replayer, const struct leg *legs, size_t count)
{
	struct routine routine = { { replayer->end }, { replayer->rare_end }, replayer };
	const struct unit_slot *last = legs[count - 1].next;
	const uint8_t *start = replayer->end;
	uint8_t *strays[LEG_LIMIT];
	struct owed_sums owed[LEG_LIMIT];

	for (size_t i = 0; i < count; i++) {
		routine.unit = legs[i].unit;
		write_checks(&routine);
		owed[i] = routine.owed;
		strays[i] = legs[i].next ? write_expected_ending(&routine, &legs[i]) : NULL;
	}
	if (last) {
		write_owed(&routine);
		emit_transfer(&routine.out, OPCODE_JMP,
			      last->routine == replayer->plain_routine ? start : last->routine);
	}
	for (size_t i = count; i-- > 0;) {
		if (strays[i])
			aim_transfer(strays[i], routine.out.at);
		write_open_ending(&routine, &legs[i], &owed[i]);
	}
	replayer->end = (uint8_t *)roundup((uintptr_t)routine.out.at, ROUTINE_ALIGNMENT);
	replayer->rare_end = routine.rare.at;
	return start;
}
