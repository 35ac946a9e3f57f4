#include "model/unit.h"

#include "model/hash.h"

enum {
	STEP_HASH_SHIFT = 13,
};

_Static_assert(sizeof(struct unit) + sizeof(struct access) * UNIT_ACCESS_LIMIT +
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
	       a.in_thread_data == b.in_thread_data && a.is_narrow == b.is_narrow &&
	       a.has_byte_index == b.has_byte_index && a.addend == b.addend;
}

static bool is_constant(struct address_form form)
{
	return same_form(form, (struct address_form){ NO_ADDRESS_REGISTER, NO_ADDRESS_REGISTER });
}

/* 0 for a constant address. */
static uint8_t word_for(struct unit_layout *layout, struct address_form form, size_t position)
{
	if (is_constant(form))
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
		.position = position % (1 << POSITION_BITS),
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

static void lay_out_bit(struct unit_layout *layout, const struct memory_use *use, size_t position)
{
	struct address_form number = { use->bit_register, NO_ADDRESS_REGISTER };
	struct access *access = &layout->accesses[layout->access_count];

	add_access(layout, use, add_capture(layout, number, position, false), position);
	access->picks_bit = true;
	access->has_base = !is_constant(use->form);
	if (access->has_base)
		add_capture(layout, use->form, position, false);
}

static void lay_out_uses(struct unit_layout *layout, const struct operation *step, size_t position,
			 unsigned parts)
{
	for (const struct memory_use *use = step->uses; use < step->uses + step->use_count; use++) {
		if (use->kind == USE_HINTS && !(parts & PART_TIME))
			continue;
		if (!(parts & PART_DATA))
			add_access(layout, use, 0, position);
		else if (use->picks_bit)
			lay_out_bit(layout, use, position);
		else
			add_access(layout, use, word_for(layout, use->form, position), position);
	}
}

static void lay_out_indices(struct unit_layout *layout, struct index_vector indices,
			    size_t position)
{
	size_t first = layout->captures->count,
	       words = MAX(indices.are_wide ? indices.count : indices.count / 2U, 2);

	for (size_t i = 0; i < words; i++) {
		add_capture(layout, (struct address_form){ NO_ADDRESS_REGISTER, indices.number },
			    position, false);
		layout->words[first + i].is_current = false;
	}
	layout->captures->items[first].vector_words = (uint8_t)words;
	layout->index_words[position] = (uint8_t)(first + 1);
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
		else if (parts & (PART_ACCESSES | PART_DATA))
			lay_out_uses(layout, &steps[i], i, parts);
		if (steps[i].indices.count && (parts & PART_DATA))
			lay_out_indices(layout, steps[i].indices, i);
		pass_step(layout, &steps[i]);
	}
	return layout->access_count || (parts & (PART_CODE | PART_BRANCHES));
}

static uint32_t ticks_of(const struct model_parameters *parameters, const struct operation *step)
{
	uint32_t ticks = parameters->classes[step->class].issue;

	for (size_t i = 0; i < step->use_count; i++)
		ticks += (step->uses[i].kind & ~USE_STORES ? parameters->load_issue : 0U) +
			 (step->uses[i].kind & USE_STORES ? parameters->store_issue : 0U);
	return ticks + step->indices.count * (step->uses[0].kind & USE_STORES
						      ? parameters->scatter_issue
						      : parameters->gather_issue);
}

/*
 * A path's is a sum, and so the same however it is cut up. A history has three words for each
 * instruction that a step counts as, and a compound one has up to ten.
 */
static uint32_t progress_of(const struct operation *step, uint64_t pc)
{
	return (class_is_compound(step->class) ? 4 : 1) * STEP_PROGRESS +
	       (digest(pc * CLASS_COUNT + step->class) >> STEP_HASH_SHIFT);
}

static struct repeat_gauges gauges_of(const struct operation *step)
{
	struct address_form form = step->uses[0].form;

	return (struct repeat_gauges){ step->counter & 31U, form.is_narrow, form.base & 31U,
				       form.in_thread_data };
}

static struct few_lanes few_lanes_of(uint64_t lanes)
{
	return (struct few_lanes){ (uint16_t)lanes,
				   (uint8_t)__builtin_ffsll((int64_t)lanes >>
							    LOW_LANE_COUNT << LOW_LANE_COUNT) };
}

size_t unit_make(struct unit *unit, const struct unit_rules *rules,
		 const struct unit_layout *layout, uint64_t pc, const struct operation *steps,
		 size_t count)
{
	struct access *accesses = (void *)(unit->steps + count + 1);
	uint32_t ticks = 0, offset = 0, progress = 0;
	uint8_t done = 0;

	*unit = (struct unit){ pc, rules->parts & PART_BRANCHES ? steps[count - 1].flow : 0,
			       (uint8_t)count, (uint8_t)(layout->captures->count + 1) };
	for (size_t i = 0; i < count; i++) {
		const struct operation *step = &steps[i];

		unit->steps[i] = (struct unit_step){
			.ticks_before = ticks % (1 << 22),
			.offset = offset % (1 << 10),
			.progress_before = progress,
			.reads = step->reads % (UINT64_C(1) << LANE_COUNT),
			.addresses_with = few_lanes_of(step->addresses_with),
			.writes = few_lanes_of(step->writes),
			.class = step->class,
			.first_access = done,
		};
		if (class_repeats(step->class))
			unit->steps[i].gauges = gauges_of(step);
		else if (step->indices.count)
			unit->steps[i].indices = (struct gather_words){
				rules->parts & PART_DATA ? layout->index_words[i] : 0,
				step->indices.count & 31U, step->indices.shift & 3U,
				step->indices.are_wide
			};
		ticks += ticks_of(rules->parameters, step);
		progress += progress_of(step, pc + offset);
		offset += step->length;
		for (; done < layout->access_count && layout->accesses[done].position == i; done++)
			accesses[done] = layout->accesses[done];
	}
	unit->steps[count] = (struct unit_step){ ticks % (1 << 22), offset % (1 << 10), progress,
						 .first_access = done };
	return (size_t)((char *)(accesses + done) - (char *)unit);
}

/* What a step that repeats does to memory is not known beforehand. */
uint64_t unit_share(const struct unit *unit, enum model_event event, size_t step_count)
{
	unsigned kind = event == MODEL_LOADS ? USE_LOADS : USE_STORES;
	uint64_t count = 0;

	if (event == MODEL_TICKS)
		return unit->steps[step_count].ticks_before;
	for (size_t i = 0; i < unit->steps[step_count].first_access; i++) {
		const struct access *access = &unit_accesses(unit)[i];
		const struct unit_step *step = &unit->steps[access->position];

		if ((access->kind & kind) && !class_repeats(step->class))
			count += step->class == CLASS_GATHER ? step->indices.count : 1;
	}
	return count;
}
