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

/* `how` is GROUP_5_CALL or GROUP_5_JMP. */
static void write_c_call(struct emitter *out, unsigned how, uintptr_t function)
{
	emit_move(out, RDI, MODEL);
	emit_move_constant(out, RAX, function);
	emit_on_register(out, NARROW, OPCODE_GROUP_5, how, RAX);
}

void write_entry_call(struct emitter *out, uintptr_t function)
{
	emit_move(out, RSI, ENTRY);
	write_c_call(out, GROUP_5_CALL, function);
}

static void write_place_in_path(struct emitter *out, const struct replayer *replayer,
				const struct owed_sums *owed)
{
	emit_lea(out, RSI, at_register(ENTRY, owed->bytes));
	if (!keeps_time(replayer))
		return;
	emit_lea(out, ISSUED_NOW, at_register(ISSUED, owed->ticks));
	emit_lea(out, PROGRESS_NOW, at_register(PROGRESS, owed->progress));
}

/* Where nothing is owed, the thunk's first entry finds the place, which saves much memory. */
void write_help(const struct routine *routine, struct emitter *out, unsigned thunk,
		uint32_t argument)
{
	const struct owed_sums *owed = &routine->owed;
	bool owes = owed->bytes || owed->ticks || owed->progress;

	if (owes)
		write_place_in_path(out, routine->replayer, owed);
	emit_move_constant(out, RDX, argument);
	emit_transfer(out, OPCODE_CALL, routine->replayer->thunks[thunk][owes]);
}

void write_dispatch(const struct replayer *replayer, struct emitter *out)
{
	emit_load(out, RAX, at_register(ENTRY, 0));
	emit_jump_through(out, in_slot(replayer, offsetof(struct unit_slot, routine)));
}

/* `opcode` stores or loads. */
static void write_state(const struct replayer *replayer, struct emitter *out, enum opcode opcode)
{
	emit_access(out, WIDE, opcode, NEXT_USE, IN_MODEL(next_use));
	if (!keeps_time(replayer))
		return;
	emit_access(out, WIDE, opcode, ISSUED, IN_MODEL(issued));
	emit_access(out, WIDE, opcode, PROGRESS, IN_MODEL(progress));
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
		replayer->thunks[i][false] = out->at;
		write_place_in_path(out, replayer, &(struct owed_sums){ 0 });
		replayer->thunks[i][true] = out->at;
		if (i < HELP_COUNT)
			emit_store(out, IN_MODEL(next_use), NEXT_USE);
		if (keeps_time(replayer)) {
			emit_store(out, IN_MODEL(issued), ISSUED_NOW);
			emit_store(out, IN_MODEL(progress), PROGRESS_NOW);
		}
		write_c_call(out, GROUP_5_JMP,
			     others[i] ?: (uintptr_t)check_helper_for(replayer->options, i));
	}
}

static const void *write_plain_way(const struct replayer *replayer, struct emitter *out,
				   const uint64_t *(*function)(struct model *, const uint64_t *))
{
	const void *start = out->at;

	write_state(replayer, out, OPCODE_STORE);
	write_entry_call(out, (uintptr_t)function);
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
