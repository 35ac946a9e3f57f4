/* The code that all routines share: the ways in and out, and to the model's own functions. */
#include "model/branches.h"
#include "translator/arch/x86_64/host_features.h"
#include "translator/arch/x86_64/replay/routine.h"

/* With one to spare, they leave the stack aligned for a call. */
static const enum reg preserved[] = { RAX, MODEL, ENTRY, NEXT_USE, SLOTS, ISSUED, PROGRESS };

bool arch_can_extract_bits(void)
{
	return host_has_extension(bit_BMI);
}

void write_c_call(struct emitter *out, unsigned how, uintptr_t function)
{
	emit_move(out, RDI, MODEL);
	emit_move(out, RSI, ENTRY);
	emit_move_constant(out, RAX, function);
	emit_on_register(out, NARROW, OPCODE_GROUP_5, how, RAX);
}

void write_dispatch(const struct replayer *replayer, struct emitter *out)
{
	emit_load(out, RAX, in_entry(0));
	emit_jump_through(out, in_slot(replayer, offsetof(struct unit_slot, routine)));
}

/* `opcode` stores or loads. */
static void write_clocks(const struct replayer *replayer, struct emitter *out, enum opcode opcode)
{
	if (!(replayer->options->parts & PART_TIME))
		return;
	emit_access(out, WIDE, opcode, ISSUED, IN_MODEL(issued));
	emit_access(out, WIDE, opcode, PROGRESS, IN_MODEL(progress));
}

static void write_state(const struct replayer *replayer, struct emitter *out, enum opcode opcode)
{
	emit_access(out, WIDE, opcode, NEXT_USE, IN_MODEL(next_use));
	write_clocks(replayer, out, opcode);
}

static void tell_listener(struct model *model, const uint64_t *entry)
{
	model->options.listener->ran(model, entry,
				     entry_unit(model->options.slots, entry)->step_count);
}

static void write_thunks(struct replayer *replayer, struct emitter *out)
{
	const uintptr_t others[THUNK_COUNT] = {
		[THUNK_TAKEN] = (uintptr_t)branches_learn_taken,
		[THUNK_NOT_TAKEN] = (uintptr_t)branches_learn_not_taken,
		[THUNK_TARGET] = (uintptr_t)branches_learn_target,
		[THUNK_TURN] = (uintptr_t)branches_turn,
		[THUNK_MISPREDICT] = (uintptr_t)branches_mispredict,
		[THUNK_LISTEN] = (uintptr_t)tell_listener,
	};

	for (size_t i = 0; i < THUNK_COUNT; i++) {
		replayer->thunks[i] = out->at;
		(i < HELP_COUNT ? write_state : write_clocks)(replayer, out, OPCODE_STORE);
		write_c_call(out, GROUP_5_JMP,
			     others[i] ?: (uintptr_t)check_helper_for(replayer->options, i));
	}
}

static const void *write_plain_way(const struct replayer *replayer, struct emitter *out,
				   const uint64_t *(*function)(struct model *, const uint64_t *))
{
	const void *start = out->at;

	write_state(replayer, out, OPCODE_STORE);
	write_c_call(out, GROUP_5_CALL, (uintptr_t)function);
	emit_move(out, ENTRY, RAX);
	write_state(replayer, out, OPCODE_LOAD);
	write_dispatch(replayer, out);
	return start;
}

void arch_start_replayer(struct replayer *replayer)
{
	struct emitter out = { replayer->end };

	replayer->replay = (__typeof__(replayer->replay))(uintptr_t)out.at;
	for (size_t i = 0; i < COUNT_OF(preserved); i++)
		emit_push(&out, preserved[i]);
	emit_move(&out, MODEL, RDI);
	emit_move(&out, ENTRY, RSI);
	emit_move_constant(&out, SLOTS, slots_register(replayer->options));
	write_state(replayer, &out, OPCODE_LOAD);
	write_dispatch(replayer, &out);

	replayer->last_routine = out.at;
	write_state(replayer, &out, OPCODE_STORE);
	for (size_t i = COUNT_OF(preserved); i-- > 0;)
		emit_pop(&out, preserved[i]);
	emit_byte(&out, OPCODE_RET);

	replayer->plain_routine = write_plain_way(replayer, &out, replayer->run_plainly);
	replayer->plain_ending = write_plain_way(replayer, &out, model_end_entry);
	write_thunks(replayer, &out);
	replayer->end = out.at;
}
