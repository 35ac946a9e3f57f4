/* Running a trace, step by step. This is what any quicker way must agree with. */
#include "model/branches.h"
#include "model/memory.h"

static void add_up(struct model *model, const uint64_t *entry, size_t step_count)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);

	if (model->options.parts & PART_TIME) {
		model->issued += unit_share(unit, MODEL_TICKS, step_count);
		model->progress += unit_progress(unit, step_count);
	}
	if (model->options.parts & PART_ACCESSES) {
		model->counts[MODEL_LOADS] += unit_share(unit, MODEL_LOADS, step_count);
		model->counts[MODEL_STORES] += unit_share(unit, MODEL_STORES, step_count);
	}
	if (model->options.listener)
		model->options.listener->ran(model, entry, step_count);
}

const uint64_t *model_end_entry(struct model *model, const uint64_t *entry)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);
	const uint64_t *next = entry + unit->word_count;
	const struct unit_slot *target = (const void *)((uintptr_t)model->options.slots + *next);

	if (unit->flow)
		branches_run(model, entry, (uint16_t)target->signature);
	add_up(model, entry, unit->step_count);
	return next;
}

const uint64_t *model_run_entry(struct model *model, const uint64_t *entry)
{
	memory_run_steps(model, entry, entry_unit(model->options.slots, entry)->step_count);
	return model_end_entry(model, entry);
}

/* For the while, the word at `end` is a header that leads to model.onward. */
static void run_whole(struct model *model, const uint64_t *entry, uint64_t *end, uint64_t next_pc)
{
	uint64_t word = *end;

	model->onward.signature = target_signature(next_pc);
	*end = (uintptr_t)&model->onward - (uintptr_t)model->options.slots;
	if (model->options.replay)
		model->options.replay(model, entry);
	else
		while (entry < end)
			entry = model_run_entry(model, entry);
	*end = word;
}

/* Returns where the history is to end: an entry with no step would take up room for nothing. */
static uint64_t *run_with_cut(struct model *model, uint64_t *words, uint64_t *end,
			      struct piece_end cut)
{
	uint64_t *last = words;
	const struct unit *unit = entry_unit(model->options.slots, last);

	for (; last + unit->word_count < end; unit = entry_unit(model->options.slots, last))
		last += unit->word_count;

	size_t done = unit->step_count - cut.steps_left;

	run_whole(model, words, last, unit->pc);
	*last |= (uint64_t)cut.steps_left << 32;
	memory_run_steps(model, last, done);
	if (cut.is_midway)
		memory_run_compound(model, (struct spot){ last, done });
	add_up(model, last, done);
	return done ? end : last;
}

void model_run(struct model *model, uint64_t *words, size_t count, struct piece_end end)
{
	uint64_t *stop = words + count;

	history_begin_piece(&model->history, words);
	if (model->options.parts & PART_TIME)
		model->page_note = model->options.fresh_pages->epoch % LRU_NOTE_MASK + 1;
	if (count && end.steps_left)
		stop = run_with_cut(model, words, stop, end);
	else
		run_whole(model, words, stop, alias_apply(model->options.alias, end.next_pc));
	model->history.end_place = history_place(&model->history, stop);
}
