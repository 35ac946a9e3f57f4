#include "model/unit.h"

#include "model/predictor.h"

enum {
	LEAST_TO_MERGE = 3,
};

_Static_assert(sizeof(struct unit) + sizeof(struct access) * 2 * UNIT_ACCESS_LIMIT +
			       sizeof(struct unit_step) * (UNIT_STEP_LIMIT + 1) <=
		       UNIT_SIZE_LIMIT,
	       "the largest unit fits");

static uint8_t add_capture(struct unit_layout *layout, struct address_form form, size_t position,
			   bool after)
{
	size_t index = layout->captures->count++;

	layout->captures->items[index] = (struct capture){ form, (uint8_t)position, after };
	layout->words[index] = (struct word_state){ .is_current = !after };
	return (uint8_t)(index + 1);
}

static bool same_form(struct address_form a, struct address_form b)
{
	return a.base == b.base && a.index == b.index && a.shift == b.shift &&
	       a.in_thread_data == b.in_thread_data && a.is_narrow == b.is_narrow;
}

/* 0 for a constant address. */
static uint8_t word_for(struct unit_layout *layout, struct address_form form, size_t position)
{
	if (same_form(form, (struct address_form){ NO_ADDRESS_REGISTER, NO_ADDRESS_REGISTER }))
		return 0;
	for (size_t i = 0; i < layout->captures->count; i++)
		if (layout->words[i].is_current && same_form(layout->captures->items[i].form, form))
			return (uint8_t)(i + 1);
	return add_capture(layout, form, position, false);
}

static void add_access(struct unit_layout *layout, const struct memory_use *use, uint8_t word,
		       size_t position)
{
	layout->accesses[layout->access_count++] = (struct access){
		.displacement = use->displacement + (word ? layout->words[word - 1].drift : 0),
		.word = word,
		.reach = (uint8_t)(use->size - 1),
		.kind = use->kind,
		.position = (uint8_t)position,
	};
}

static void lay_out_repeat(struct unit_layout *layout, const struct operation *step,
			   size_t position)
{
	struct address_form counter = { step->counter, NO_ADDRESS_REGISTER,
					.is_narrow = step->uses[0].form.is_narrow };

	for (const struct memory_use *use = step->uses; use < step->uses + step->use_count; use++)
		add_access(layout, use, add_capture(layout, use->form, position, false), position);
	add_capture(layout, counter, position, false);
	add_capture(layout, counter, position, true);
	add_capture(layout, step->uses[0].form, position, true);
}

static void lay_out_uses(struct unit_layout *layout, const struct operation *step, size_t position,
			 unsigned parts)
{
	for (const struct memory_use *use = step->uses; use < step->uses + step->use_count; use++)
		if (use->kind != USE_HINTS || (parts & PART_TIME))
			add_access(layout, use,
				   parts & PART_DATA ? word_for(layout, use->form, position) : 0,
				   position);
}

static bool is_among(uint8_t number, uint32_t registers)
{
	return number != NO_ADDRESS_REGISTER && (registers >> number & 1);
}

static void pass_step(struct unit_layout *layout, const struct operation *step)
{
	for (size_t i = 0; i < layout->captures->count; i++) {
		struct address_form form = layout->captures->items[i].form;

		if (is_among(form.base, step->changes) || is_among(form.index, step->changes) ||
		    (step->step && form.index == step->stepped))
			layout->words[i].is_current = false;
		else if (form.base == step->stepped)
			layout->words[i].drift += step->step;
	}
}

bool unit_lay_out(struct unit_layout *layout, const struct unit_rules *rules,
		  const struct operation *steps, size_t count, struct capture_list *captures)
{
	unsigned parts = rules->parts;

	layout->captures = captures;
	layout->captures->count = layout->access_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (class_repeats(steps[i].class) && (parts & PART_STRINGS))
			lay_out_repeat(layout, &steps[i], i);
		else if (parts & PART_ACCESSES)
			lay_out_uses(layout, &steps[i], i, parts);
		pass_step(layout, &steps[i]);
	}
	return layout->access_count || (parts & (PART_CODE | PART_BRANCHES));
}

/* Where to put the one or two touches of the accesses from `first` on. Returns their end. */
static size_t add_touches(struct unit *unit, const struct unit_layout *layout, size_t first,
			  int64_t line)
{
	const struct access *accesses = layout->accesses;
	struct access touch = accesses[first];
	int64_t low = touch.displacement, high = low + touch.reach;
	size_t end = first + 1;

	for (; end < layout->access_count && accesses[end].word == touch.word; end++) {
		int64_t lower = MIN(low, accesses[end].displacement);
		int64_t higher = MAX(high, accesses[end].displacement + accesses[end].reach);

		if ((uint64_t)higher - (uint64_t)lower >= (uint64_t)line)
			break;
		low = lower;
		high = higher;
	}

	bool is_one_place = high - low == touch.reach;

	touch.first = (uint8_t)first;
	touch.end = (uint8_t)(is_one_place || end - first >= LEAST_TO_MERGE ? end : first + 1);
	if (!is_one_place && touch.end == end) {
		touch.reach = 0;
		touch.displacement = low;
		unit->touches[unit->touch_count++] = touch;
		touch.displacement = high;
	}
	unit->touches[unit->touch_count++] = touch;
	return touch.end;
}

/* The order of two neighbouring lines' uses can be lost, unless they share the only set. */
static void write_accesses(struct unit *unit, const struct unit_layout *layout,
			   const struct unit_rules *rules, uint32_t header)
{
	struct cache_shape shape = rules->data_cache;
	int64_t line = shape.size > shape.ways * shape.line ? shape.line : 0;

	for (size_t i = 0; i < layout->access_count && (rules->parts & PART_DATA);)
		i = add_touches(unit, layout, i, line);
	unit->access_count = (uint8_t)layout->access_count;
	for (size_t i = 0; i < layout->access_count; i++)
		unit->touches[unit->touch_count + i] = layout->accesses[i];
	for (size_t i = 0; i < (size_t)unit->touch_count + unit->access_count; i++) {
		struct access *access = &unit->touches[i];

		if (!access->word)
			access->displacement = (int64_t)((uint64_t)access->displacement - header);
		unit->is_unusual |= access->kind == USE_HINTS;
	}
}

static uint32_t ticks_of(const struct model_parameters *parameters, const struct operation *step)
{
	uint32_t ticks = parameters->classes[step->class].issue;

	for (size_t i = 0; i < step->use_count; i++)
		ticks += (step->uses[i].kind & ~USE_STORES ? parameters->load_issue : 0U) +
			 (step->uses[i].kind & USE_STORES ? parameters->store_issue : 0U);
	return ticks;
}

static struct repeat_gauges gauges_of(const struct operation *step)
{
	struct address_form form = step->uses[0].form;

	return (struct repeat_gauges){ step->counter & 31U, form.is_narrow, form.base & 31U,
				       form.in_thread_data };
}

static void write_steps(struct unit *unit, const struct unit_rules *rules,
			const struct operation *steps)
{
	struct unit_step *to = (void *)(unit->touches + unit->touch_count + unit->access_count);
	struct unit_step next = { 0 };

	for (size_t i = 0; i < unit->step_count; i++) {
		bool repeats = class_repeats(steps[i].class);

		to[i] = next;
		to[i].reads = steps[i].reads;
		to[i].addresses_with = steps[i].addresses_with;
		to[i].writes = steps[i].writes;
		to[i].class = steps[i].class;
		if (repeats)
			to[i].gauges = gauges_of(&steps[i]);
		next.ticks_before += ticks_of(rules->parameters, &steps[i]);
		next.offset = (uint16_t)(next.offset + steps[i].length);
		next.length_before = (uint16_t)(next.length_before + (repeats ? REPEAT_LENGTH : 1));
		while (next.first_access < unit->access_count &&
		       unit_accesses(unit)[next.first_access].position == i)
			next.first_access++;
		unit->is_unusual |= repeats;
	}
	to[unit->step_count] = next;
	unit->ticks = next.ticks_before;
	unit->size = next.offset;
}

size_t unit_make(struct unit *unit, const struct unit_rules *rules,
		 const struct unit_layout *layout, uint32_t number, uint64_t pc,
		 const struct operation *steps, size_t count)
{
	*unit = (struct unit){ .pc = pc,
			       .signature = target_signature(pc),
			       .flow = rules->parts & PART_BRANCHES ? steps[count - 1].flow : 0,
			       .step_count = (uint8_t)count,
			       .word_count = (uint8_t)(layout->captures->count + 1) };
	write_accesses(unit, layout, rules, entry_header(number, layout->captures->count));
	write_steps(unit, rules, steps);
	unit->key = branch_key(pc + unit->size);
	unit->onward = target_signature(pc + unit->size);
	unit->progress = unit_progress(unit, count);
	unit->loads = (uint8_t)unit_share(unit, MODEL_LOADS, count);
	unit->stores = (uint8_t)unit_share(unit, MODEL_STORES, count);
	return (size_t)((const char *)(unit_steps(unit) + count + 1) - (char *)unit);
}

/* What a step that repeats does to memory is not known beforehand. */
uint64_t unit_share(const struct unit *unit, enum model_event event, size_t step_count)
{
	const struct unit_step *steps = unit_steps(unit);
	unsigned kind = event == MODEL_LOADS ? USE_LOADS : USE_STORES;
	uint64_t count = 0;

	if (event == MODEL_TICKS)
		return steps[step_count].ticks_before;
	for (size_t i = 0; i < steps[step_count].first_access; i++) {
		const struct access *access = &unit_accesses(unit)[i];

		count += (access->kind & kind) && !class_repeats(steps[access->position].class);
	}
	return count;
}

/* A sum, so that a path has the same hash however it is cut up. */
uint64_t unit_progress(const struct unit *unit, size_t step_count)
{
	const struct unit_step *steps = unit_steps(unit);
	uint64_t progress = steps[step_count].length_before;

	for (size_t i = 0; i < step_count; i++)
		progress += (uint64_t)digest((unit->pc + steps[i].offset) * CLASS_COUNT +
					     steps[i].class)
			    << 32;
	return progress;
}
