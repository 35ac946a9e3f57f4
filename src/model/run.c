/* Running a trace. Most units only hit and are foreseen, and this is the quick way for those. */
#include "model/memory.h"

#define FOLDED __attribute__((always_inline)) static inline
#define SELDOM(condition) __builtin_expect(!!(condition), 0)

enum {
	USUAL_LINE_SHIFT = 6
};

/* What the loop is compiled for twice: as constants for the usual case, and as variables. */
struct style {
	unsigned parts;
	unsigned code_shift;
	unsigned data_shift;
};

static struct moment last_step(const struct unit *unit, const uint64_t *entry)
{
	return (struct moment){ entry, unit, unit->step_count - 1U };
}

/* Before the unit is added up. */
static void mispredict(struct model *model, const struct unit *unit, const uint64_t *entry)
{
	struct moment at = last_step(unit, entry);
	struct occasion now = model_occasion(model, at);

	model_count(model, at, MODEL_BRANCH_MISSES, 1);
	if (model->options.parts & PART_TIME)
		model_count(model, at, MODEL_TICKS,
			    overlap_branch(&model->overlap, &now) +
				    model->parameters->misprediction);
}

__attribute__((noinline)) static void predict(struct model *model, const struct unit *unit,
					      const uint64_t *entry, uint32_t target)
{
	uint32_t if_unknown = unit->flow & FLOW_CONDITIONAL ? unit->onward : UINT32_MAX;

	if (!predictor_learn(&model->predictor, unit->key, target, if_unknown))
		mispredict(model, unit, entry);
}

/* Likewise. */
__attribute__((noinline)) static void turn(struct model *model, const struct unit *unit,
					   const uint64_t *entry)
{
	struct turning now = { unit->key, model->progress + unit->progress,
			       model->counts[MODEL_TICKS] + unit->ticks,
			       history_place(&model->history, entry) + entry_words(entry) };

	model_count(model, last_step(unit, entry), MODEL_TICKS,
		    loops_turn(&model->loops, model->parameters, &model->history, now));
}

FOLDED void run_branch(struct model *model, struct style style, const struct unit *unit,
		       const uint64_t *entry, const struct unit *next)
{
	struct predictor *predictor = &model->predictor;
	unsigned flow = unit->flow;

	if ((flow & FLOW_PREDICTED) && !predictor_is_steady(predictor, unit->key, next->signature))
		predict(model, unit, entry, next->signature);
	if (!(flow & (FLOW_CALLS | FLOW_RETURNS | FLOW_BACKWARD)))
		return;
	if (flow & FLOW_CALLS) {
		predictor_call(predictor, unit->pc + unit->size);
	} else if (flow & FLOW_RETURNS) {
		if (SELDOM(predictor_return(predictor) != next->pc) && !(flow & FLOW_UNSEEN))
			mispredict(model, unit, entry);
	} else if ((style.parts & PART_TIME) && next->pc != unit->pc + unit->size) {
		turn(model, unit, entry);
	}
}

/* Lines before one that is not at home have been used, and will only be used again. */
FOLDED bool code_is_at_home(struct model *model, unsigned shift, const struct unit *unit,
			    uint64_t *uses)
{
	uint64_t at = unit->pc, last = at + unit->size - 1;

	for (; SELDOM(last - at >= 1U << shift); at += 1U << shift)
		if (!first_level_hits(&model->code, shift, at, at, ++*uses))
			return false;
	return first_level_hits(&model->code, shift, at, at, ++*uses) &&
	       first_level_hits(&model->code, shift, last, last, ++*uses);
}

FOLDED void run_memory(struct model *model, struct style style, const struct unit *unit,
		       const uint64_t *entry, uint64_t *uses)
{
	if (SELDOM(unit->is_unusual) ||
	    ((style.parts & PART_CODE) && !code_is_at_home(model, style.code_shift, unit, uses))) {
		model->uses = *uses;
		memory_run_steps(model, entry, unit->step_count);
		*uses = model->uses;
		return;
	}
	for (const struct access *touch = unit->touches, *end = touch + unit->touch_count;
	     touch < end; touch++) {
		uint64_t first = entry[touch->word] + (uint64_t)touch->displacement;

		if (first_level_hits(&model->data, style.data_shift, first, first + touch->reach,
				     ++*uses))
			continue;
		model->uses = *uses;
		memory_run_touch(model, entry, touch);
		*uses = model->uses;
	}
}

/* `onward` stands for the unit after the last. */
FOLDED void run_entries(struct model *model, struct style style, const uint64_t *entry,
			const uint64_t *end, const struct unit *onward)
{
	const char *units = model->options.units;
	uint64_t uses = model->uses;

	for (const struct unit *unit = entry_unit(units, entry); entry < end;) {
		const uint64_t *following = entry + entry_words(entry);
		const struct unit *next =
			SELDOM(following == end) ? onward : entry_unit(units, following);

		run_memory(model, style, unit, entry, &uses);
		run_branch(model, style, unit, entry, next);
		model->counts[MODEL_TICKS] += unit->ticks;
		model->counts[MODEL_LOADS] += unit->loads;
		model->counts[MODEL_STORES] += unit->stores;
		model->progress += unit->progress;
		if (SELDOM(model->options.listener))
			model->options.listener->ran(model, unit, unit->step_count);
		entry = following;
		unit = next;
	}
	model->uses = uses;
}

static void run_whole(struct model *model, const uint64_t *entry, const uint64_t *end,
		      uint64_t next_pc)
{
	const struct unit onward = { .pc = next_pc, .signature = target_signature(next_pc) };
	struct style style = { model->options.parts, model->code.line_shift,
			       model->data.line_shift };

	if (style.parts == EVERY_PART && style.code_shift == USUAL_LINE_SHIFT &&
	    style.data_shift == USUAL_LINE_SHIFT)
		run_entries(model, (struct style){ EVERY_PART, USUAL_LINE_SHIFT, USUAL_LINE_SHIFT },
			    entry, end, &onward);
	else
		run_entries(model, style, entry, end, &onward);
}

static void run_cut(struct model *model, uint64_t *entry, struct piece_end end)
{
	static const enum model_event shared[] = { MODEL_TICKS, MODEL_LOADS, MODEL_STORES };
	const struct unit *unit = entry_unit(model->options.units, entry);
	size_t done = unit->step_count - end.steps_left;

	*entry |= (uint64_t)end.steps_left << 32;
	memory_run_steps(model, entry, done);
	if (end.is_midway)
		memory_run_repeat(model, (struct moment){ entry, unit, done });
	for (size_t i = 0; i < COUNT_OF(shared); i++)
		model->counts[shared[i]] += unit_share(unit, shared[i], done);
	model->progress += unit_progress(unit, done);
	if (model->options.listener)
		model->options.listener->ran(model, unit, done);
}

static uint64_t *last_entry(uint64_t *entry, const uint64_t *end)
{
	while (entry + entry_words(entry) < end)
		entry += entry_words(entry);
	return entry;
}

void model_run(struct model *model, uint64_t *words, size_t count, struct piece_end end)
{
	if (!count)
		return;

	uint64_t *cut = end.steps_left ? last_entry(words, words + count) : words + count;

	model->history.piece = words;
	if (cut > words)
		run_whole(model, words, cut,
			  end.steps_left ? entry_unit(model->options.units, cut)->pc
					 : alias_apply(model->options.alias, end.next_pc));
	if (end.steps_left) {
		run_cut(model, cut, end);
		/* An entry with no step would take up history for nothing. */
		if (!entry_steps(entry_unit(model->options.units, cut), cut))
			count = (size_t)(cut - words);
	}
	if (model->options.parts & PART_TIME)
		history_keep(&model->history, count);
}
