/* What branches_run() does for a branch that is foreseen, as code. */
#include "model/branches.h"
#include "translator/arch/x86_64/replay/routine.h"

static struct address at_habit(uint32_t key)
{
	return moved_by(IN_MODEL(predictor.habits), key % HABIT_COUNT);
}

/* With the habit in %rax and the outcomes in %rcx. Their sum goes in %dl. */
static void write_votes(struct emitter *out, uint32_t key)
{
	emit_on_register(out, NARROW, OPCODE_MULTIPLY_BY, RDX, RCX);
	emit_int32(out, MANY_OUTCOMES_MIXER);
	emit_shift_right(out, RDX, 16);
	emit_arithmetic(out, NARROW, GROUP_1_XOR, RDX, (int32_t)branch_spread(key));
	emit_access(out, NARROW, OPCODE_LOAD_BYTE, RDX,
		    indexed(IN_MODEL(predictor.after_many), RDX, 0));
	emit_on_register(out, NARROW, OPCODE_LOAD, RSI, RCX);
	emit_arithmetic(out, NARROW, GROUP_1_AND, RSI, FEW_OUTCOMES);
	emit_access(out, NARROW, OPCODE_ADD_BYTE_FROM, RDX,
		    indexed(moved_by(IN_MODEL(predictor.after_few), branch_row(key)), RSI, 0));
	emit_access(out, NARROW, OPCODE_ADD_BYTE_FROM, RDX,
		    indexed(IN_MODEL(predictor.rules[0].vote), RAX, 2));
}

/* For a branch that is likely not to be steady: it needs help only if the vote is close or wrong.
 */
static void write_learning(struct routine *routine, uint32_t key, bool taken)
{
	struct emitter *out = &routine->out;

	emit_access(out, NARROW, OPCODE_LOAD_BYTE, RAX, at_habit(key));
	emit_arithmetic(out, NARROW, GROUP_1_CMP, RAX, STEADY + taken);

	uint8_t *is_steady = emit_short_jump(out, OPCODE_JCC_SHORT | CONDITION_EQUAL);

	emit_access(out, NARROW, OPCODE_LOAD, RCX, IN_MODEL(predictor.outcomes));
	write_votes(out, key);
	emit_on_register(out, NARROW, OPCODE_GROUP_1_BYTE, GROUP_1_CMP, RDX);
	emit_byte(out, taken ? CLEAR_LEAD : (uint8_t)(1 - CLEAR_LEAD));
	begin_rare(routine, taken ? CONDITION_LESS : CONDITION_GREATER);
	emit_access(out, NARROW, OPCODE_LOAD_BYTE, RAX,
		    indexed(moved_by(IN_MODEL(predictor.rules[0].next), taken), RAX, 2));
	emit_access(out, NARROW, OPCODE_STORE_BYTE, RAX, at_habit(key));
	emit_access(out, NARROW, OPCODE_LEA, RCX, moved_by(at_sum(RCX, RCX), taken));
	emit_access(out, NARROW, OPCODE_STORE, RCX, IN_MODEL(predictor.outcomes));
	land_jump(out, is_steady);
}

static void write_way(struct routine *routine, const struct leg *leg, bool taken)
{
	uint32_t key = branch_key(unit_end(routine->unit));

	if (leg->wavers) {
		write_learning(routine, key, taken);
	} else {
		emit_access(&routine->out, NARROW, OPCODE_GROUP_1_BYTE, GROUP_1_CMP, at_habit(key));
		emit_byte(&routine->out, STEADY + taken);
		begin_rare(routine, CONDITION_NOT_EQUAL);
	}
	end_rare(routine, taken ? THUNK_TAKEN : THUNK_NOT_TAKEN, key);
}

/* Its signature, into %rcx. */
static void write_destination(struct routine *routine)
{
	if (routine->next) {
		emit_move_constant(&routine->out, RCX, routine->next->signature);
		return;
	}
	emit_load(&routine->out, RAX, at_next_header(routine));
	emit_access(&routine->out, NARROW, OPCODE_LOAD, RCX,
		    in_slot(routine->replayer, offsetof(struct unit_slot, signature)));
}

/* Both halves of a struct last_target are compared at once. */
static void write_target(struct routine *routine)
{
	uint32_t key = branch_key(unit_end(routine->unit));
	struct address last = moved_by(IN_MODEL(predictor.last_targets),
				       key % TARGET_COUNT * sizeof(struct last_target));

	write_destination(routine);
	emit_access(&routine->out, NARROW, OPCODE_LEA, RAX, at_register(RCX, STEADY << 16));
	emit_access(&routine->out, NARROW, OPCODE_COMPARE, RAX, last);
	begin_rare(routine, CONDITION_NOT_EQUAL);
	end_rare(routine, THUNK_TARGET, key);
}

static void write_stack_move(struct routine *routine, bool calls)
{
	struct emitter *out = &routine->out;
	struct address top = indexed(IN_MODEL(predictor.returns), RAX, 0);

	emit_access(out, NARROW, OPCODE_LOAD_BYTE, RAX, IN_MODEL(predictor.top));
	if (!calls)
		emit_access(out, NARROW, OPCODE_LOAD, RDX, top);
	emit_opcode(out, 0, OPCODE_ADD_TO_AL, calls ? sizeof(uint64_t) : -sizeof(uint64_t), 1);
	emit_access(out, NARROW, OPCODE_STORE_BYTE, RAX, IN_MODEL(predictor.top));
	if (calls) {
		emit_store_constant(out, NARROW, top, target_signature(unit_end(routine->unit)));
	} else if (!(routine->unit->flow & FLOW_UNSEEN)) {
		write_destination(routine);
		emit_on_register(out, NARROW, OPCODE_COMPARE, RCX, RDX);
		begin_rare(routine, CONDITION_NOT_EQUAL);
		end_rare(routine, THUNK_MISPREDICT, 0);
	}
}

/* A struct of two words is passed in two registers. */
static void write_turn(struct routine *routine)
{
	const struct unit *unit = routine->unit;
	union {
		struct turn_facts is;
		uint64_t words[2];
	} facts = { branches_turn_facts(unit) };

	_Static_assert(sizeof(facts.is) == sizeof(facts.words), "it is of two words");
	emit_access(&routine->out, NARROW, OPCODE_GROUP_5, GROUP_5_DEC,
		    moved_by(IN_MODEL(loops.naps), facts.is.loop * sizeof(int32_t)));
	begin_rare(routine, CONDITION_SIGN);
	emit_move_constant(&routine->rare, RCX, facts.words[0]);
	emit_move_constant(&routine->rare, R8, facts.words[1]);
	end_rare(routine, THUNK_TURN, (uint32_t)unit_share(unit, MODEL_TICKS, unit->step_count));
}

void write_outcome(struct routine *routine, const struct leg *leg, bool taken)
{
	unsigned flow = leg->unit->flow;

	if (flow & FLOW_CONDITIONAL)
		write_way(routine, leg, taken);
	if (flow & FLOW_COMPUTED)
		write_target(routine);
	if (flow & (FLOW_CALLS | FLOW_RETURNS))
		write_stack_move(routine, flow & FLOW_CALLS);
	if (taken && (flow & FLOW_BACKWARD) && keeps_time(routine->replayer))
		write_turn(routine);
}
