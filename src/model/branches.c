#include "model/branches.h"

__attribute__((noinline)) static void mispredict_in_full(struct model *model, const uint64_t *entry,
							 bool may_wait)
{
	struct spot at = { entry, entry_unit(model->options.slots, entry)->step_count - 1U };
	uint64_t ticks = model->parameters->misprediction;

	model_count(model, at, MODEL_BRANCH_MISSES, 1);
	if (may_wait) {
		struct occasion now = model_occasion(model, at);

		ticks += overlap_branch(&model->overlap, &now);
	}
	model_count(model, at, MODEL_TICKS, ticks);
}

/* Looking at the unit would often miss the host's caches. */
void branches_mispredict(struct model *model, const uint64_t *entry)
{
	bool may_wait = overlap_is_busy(&model->overlap, model_clock(model));

	if (model->told || may_wait) {
		mispredict_in_full(model, entry, may_wait);
		return;
	}
	model->counts[MODEL_BRANCH_MISSES]++;
	model->counts[MODEL_TICKS] += model->parameters->misprediction;
}

void branches_learn_taken(struct model *model, const uint64_t *entry, uint32_t key)
{
	if (!predictor_learn_way(&model->predictor, key, true))
		branches_mispredict(model, entry);
}

void branches_learn_not_taken(struct model *model, const uint64_t *entry, uint32_t key)
{
	if (!predictor_learn_way(&model->predictor, key, false))
		branches_mispredict(model, entry);
}

void branches_learn_target(struct model *model, const uint64_t *entry, uint32_t key,
			   uint16_t target)
{
	if (!predictor_learn_target(&model->predictor, key, target))
		branches_mispredict(model, entry);
}

struct turn_facts branches_turn_facts(const struct unit *unit)
{
	return (struct turn_facts){ unit_end(unit), (uint32_t)unit_progress(unit, unit->step_count),
				    (uint16_t)loop_index(unit_end(unit)), unit->word_count,
				    unit->step_count };
}

static struct turning turning_after(const struct model *model, const uint64_t *entry,
				    uint32_t ticks, struct turn_facts unit)
{
	return (struct turning){ unit.end, model->progress + unit.progress,
				 model_clock(model) + ticks,
				 history_place(&model->history, entry) + unit.word_count,
				 model->scattered_misses };
}

__attribute__((noinline)) static void turn_in_full(struct model *model, const uint64_t *entry,
						   uint32_t ticks, struct turn_facts unit)
{
	struct turning now = turning_after(model, entry, ticks, unit);

	model_count(model, (struct spot){ entry, unit.step_count - 1U }, MODEL_TICKS,
		    loops_turn(&model->loops, unit.loop, model->parameters, &model->history, &now));
}

__attribute__((noinline, flatten)) static void
turn_at_pace(struct model *model, const uint64_t *entry, uint32_t ticks, struct turn_facts unit)
{
	struct turning now = turning_after(model, entry, ticks, unit);
	uint32_t waited = loops_turn_at_pace(&model->loops, unit.loop, model->parameters, &now);

	if (waited)
		model->counts[MODEL_TICKS] += waited;
	else
		turn_in_full(model, entry, ticks, unit);
}

/* `ticks` are the unit's. */
void branches_turn(struct model *model, const uint64_t *entry, uint32_t ticks,
		   struct turn_facts unit)
{
	if (loops_have_paced(&model->loops, unit.loop) && !model->told)
		turn_at_pace(model, entry, ticks, unit);
	else
		turn_in_full(model, entry, ticks, unit);
}

bool branches_are_settled(const struct model *model, const struct unit *unit, uint16_t target)
{
	uint32_t key = branch_key(unit_end(unit));

	if (unit->flow & FLOW_CONDITIONAL)
		return predictor_is_steady(&model->predictor, key, branch_is_taken(unit, target));
	return !(unit->flow & FLOW_COMPUTED) ||
	       predictor_has_steady_target(&model->predictor, key, target);
}

void branches_run(struct model *model, const uint64_t *entry, uint16_t target)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);
	struct predictor *predictor = &model->predictor;
	uint32_t key = branch_key(unit_end(unit));
	uint16_t onward = target_signature(unit_end(unit));
	bool taken = branch_is_taken(unit, target);

	if ((unit->flow & FLOW_CONDITIONAL) && !predictor_is_steady(predictor, key, taken))
		(taken ? branches_learn_taken : branches_learn_not_taken)(model, entry, key);
	if ((unit->flow & FLOW_COMPUTED) && !predictor_has_steady_target(predictor, key, target))
		branches_learn_target(model, entry, key, target);
	if (unit->flow & FLOW_CALLS)
		predictor_call(predictor, onward);
	if ((unit->flow & FLOW_RETURNS) && predictor_return(predictor) != target &&
	    !(unit->flow & FLOW_UNSEEN))
		branches_mispredict(model, entry);
	if ((unit->flow & FLOW_BACKWARD) && (model->options.parts & PART_TIME) && taken &&
	    loops_are_watching(&model->loops, unit_end(unit)))
		branches_turn(model, entry,
			      (uint32_t)unit_share(unit, MODEL_TICKS, unit->step_count),
			      branches_turn_facts(unit));
}
