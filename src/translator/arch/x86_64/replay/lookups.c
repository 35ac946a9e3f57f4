/* The checks of model/checks.h, as code. */
#include "translator/arch/x86_64/replay/routine.h"

_Static_assert(offsetof(struct model, nowhere.line) == 0, "a hint leads from MODEL to a line");

/* A displacement beside a register is an instruction's own, moved by some pushes at most. */
static void write_place(const struct routine *routine, struct emitter *out, struct access place)
{
	if (place.word && fits_int32(place.displacement)) {
		emit_load(out, RCX, in_entry(routine, place.word));
		if (place.displacement)
			emit_arithmetic(out, WIDE, GROUP_1_ADD, RCX, (int32_t)place.displacement);
		return;
	}
	emit_move_constant(out, RCX, (uint64_t)place.displacement);
	if (place.word)
		emit_access(out, WIDE, OPCODE_ADD_FROM, RCX, in_entry(routine, place.word));
}

/* Into %rax, for the address in %rcx. */
static void write_hint_number(struct routine *routine, uint32_t line)
{
	static const uint8_t extract_as_slots_says[16] = { VEX3, 0xe2, 0x10, 0xf7, 0xc1 };
	struct emitter *out = &routine->out;

	if (routine->replayer->extracts_bits) {
		emit_bytes(out, extract_as_slots_says, 5);
		return;
	}
	emit_on_register(out, NARROW, OPCODE_MULTIPLY_BY, RAX, RCX);
	emit_int32(out, (INT64_C(1) << (32 - HINT_BITS)) / line);
	emit_shift_right(out, RAX, 32 - HINT_BITS);
}

/* These two leave the hint in %rax, and return the condition of a failure. */
static unsigned write_fixed_lookup(struct emitter *out, uint64_t address, uint32_t line,
				   struct address hints)
{
	emit_move_constant(out, RCX, address - address % line);
	emit_access(out, NARROW, OPCODE_LOAD, RAX,
		    moved_by(hints, address / line % HINT_COUNT * sizeof(uint32_t)));
	emit_access(out, WIDE, OPCODE_COMPARE, RCX, at_sum(MODEL, RAX));
	return CONDITION_NOT_EQUAL;
}

static unsigned write_data_lookup(struct routine *routine, struct access place, uint32_t line)
{
	struct emitter *out = &routine->out;

	write_place(routine, out, place);
	write_hint_number(routine, line);
	emit_access(out, NARROW, OPCODE_LOAD, RAX, indexed(IN_MODEL(data.hints), RAX, 2));
	emit_access(out, WIDE, OPCODE_SUBTRACT_FROM, RCX, at_sum(MODEL, RAX));
	emit_arithmetic(out, WIDE, GROUP_1_CMP, RCX, (int32_t)line - place.reach);
	return CONDITION_NOT_BELOW;
}

void write_new_time(struct routine *routine)
{
	if (routine->owed.stamped)
		emit_arithmetic(&routine->out, WIDE, GROUP_1_ADD, NEXT_USE, TIMES_FOR_HELP);
	routine->owed.stamped = 0;
}

static void write_check(struct routine *routine, const struct check *check)
{
	enum cache_level level = check->help == HELP_FETCH ? CACHE_I1 : CACHE_D1;
	uint32_t line = routine->replayer->options->setup.caches[level].line;
	struct emitter *out = &routine->out;

	if ((routine->owed.stamped >> level & 1) && !check->shares_time)
		write_new_time(routine);
	routine->owed.stamped |= 1U << level;
	if (check->always_fails) {
		write_place(routine, out, check->place);
		write_help(routine, out, check->help, check->argument);
		emit_load(out, NEXT_USE, IN_MODEL(next_use));
		return;
	}
	begin_rare(routine,
		   check->place.word
			   ? write_data_lookup(routine, check->place, line)
			   : write_fixed_lookup(out, (uint64_t)check->place.displacement, line,
						level == CACHE_I1 ? IN_MODEL(code.hints)
								  : IN_MODEL(data.hints)));
	emit_store(out, moved_by(at_sum(MODEL, RAX), offsetof(struct way, used_at)), NEXT_USE);
	if (check->help != HELP_GROUP && check->help != HELP_FETCH)
		write_place(routine, &routine->rare, check->place);
	end_rare(routine, check->help, check->argument);
}

/* A line that was the last to be fetched is the newest still. */
void write_checks(struct routine *routine)
{
	struct check_list checks;

	checks_list(&checks, routine->replayer->options, routine->unit);
	for (const struct check *check = checks.items; check < checks.items + checks.count;
	     check++) {
		uint64_t line = (uint64_t)check->place.displacement + 1;

		if (check->help != HELP_FETCH || line != routine->fetched)
			write_check(routine, check);
		if (check->help == HELP_FETCH)
			routine->fetched = line;
	}
}
