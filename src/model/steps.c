/* The fetches and accesses that a unit's steps make, those of strings and gathers included. */
#include "model/memory.h"

#define ADDRESS_LIMIT (UINT64_C(1) << 47) /* an index that is masked off may be anything */

enum {
	BULK_BYTES = 64 /* that a string moves at once */
};

static bool has(const struct model *model, enum model_part part)
{
	return model->options.parts & part;
}

/* The lines that a string lies in, in the order of their use. */
struct string {
	uint64_t line;
	uint64_t count;
	unsigned kind;
};

static struct string string_of(const uint64_t *entry, const struct access *access,
			       struct first_shape shape, uint64_t bytes, bool backwards)
{
	uint64_t from = entry_address(entry, access) + (backwards ? access->reach : 0);
	uint64_t skipped = (backwards ? ~from : from) & shape.line_mask;

	return (struct string){ from & ~(uint64_t)shape.line_mask,
				(skipped + bytes + shape.line_mask) >> shape.line_shift,
				access->kind };
}

static void use_line(struct model *model, struct spot at, uint64_t line, unsigned kind)
{
	if (first_level_hits_at_once(&model->data, line, model->next_use++))
		return;
	if (model->has_backlog)
		backlog_use_missing(model, at, line, 0, kind);
	else if (model->is_usual)
		usual_use(model, at, line, 0, kind);
	else
		memory_use_missing(model, at, line, 0, kind);
}

/* Each line that a string lies in is one access. The strings advance side by side. */
static void run_strings(struct model *model, struct spot at, uint64_t bytes, bool backwards)
{
	const struct unit *unit = entry_unit(model->options.slots, at.entry);
	struct first_shape shape = model->data.shape;
	uint64_t step = backwards ? ~(uint64_t)shape.line_mask : shape.line_mask + 1U;
	uint64_t loads = 0, stores = 0, longest = 0;
	struct string strings[USE_LIMIT] = { 0 }, *end = strings;

	step_for_each_access(access, unit, at.position) {
		*end = string_of(at.entry, access, shape, bytes, backwards);
		*(access->kind & USE_LOADS ? &loads : &stores) += end->count;
		longest = MAX(longest, end->count);
		end++;
	}
	for (uint64_t turn = 0; has(model, PART_DATA) && turn < longest; turn++)
		for (const struct string *string = strings; string < end; string++)
			if (turn < string->count)
				use_line(model, at, string->line + turn * step, string->kind);
	model_count(model, at, MODEL_LOADS, loads);
	model_count(model, at, MODEL_STORES, stores);
}

/* Such a copy reads what it has only just written, as a decompressor's does. */
static bool treads_on_source(const uint64_t *entry, const struct unit *unit, size_t position,
			     uint64_t bytes)
{
	const struct access *source = step_accesses(unit, position);

	return source + 2 == step_accesses(unit, position + 1) &&
	       entry_address(entry, source + 1) - entry_address(entry, source) - 1 <
		       MIN(bytes, BULK_BYTES) - 1;
}

static void run_repeat(struct model *model, struct spot at)
{
	const struct model_parameters *parameters = model->parameters;
	const struct unit *unit = entry_unit(model->options.slots, at.entry);
	const struct access *first = step_accesses(unit, at.position);
	const uint64_t *words = at.entry + unit_repeat_word(unit, at.position);
	uint64_t elements = words[COUNT_BEFORE] - words[COUNT_AFTER];
	uint64_t bytes = elements * (first->reach + 1U);
	bool backwards = words[ADDRESS_AFTER] < at.entry[first->word];
	bool goes_singly = backwards || unit->steps[at.position].class == CLASS_SCAN ||
			   treads_on_source(at.entry, unit, at.position, bytes);

	model_count(model, at, MODEL_STRING_BYTES, bytes);
	model_count(model, at, MODEL_TICKS,
		    goes_singly ? elements * parameters->scan_step
				: bytes / parameters->bulk_bytes_per_tick);
	if (bytes && has(model, PART_ACCESSES | PART_DATA))
		run_strings(model, at, bytes, backwards);
}

/* Whatever its mask says. */
static void run_gather(struct model *model, struct spot at, const struct unit *unit)
{
	struct gather_words indices = unit->steps[at.position].indices;
	const struct access *access = step_accesses(unit, at.position);
	const uint64_t *words = at.entry + indices.first;

	for (size_t i = 0; i < indices.count; i++) {
		uint64_t index = indices.are_wide ? words[i]
						  : (uint64_t)(int32_t)(words[i / 2] >> i % 2 * 32);

		memory_use(model, at,
			   (entry_address(at.entry, access) + (index << indices.shift)) %
				   ADDRESS_LIMIT,
			   access->reach, access->kind);
	}
}

void memory_run_compound(struct model *model, struct spot at)
{
	const struct unit *unit = entry_unit(model->options.slots, at.entry);

	if (class_repeats(unit->steps[at.position].class))
		run_repeat(model, at);
	else if (has(model, PART_DATA))
		run_gather(model, at, unit);
}

void memory_run_steps(struct model *model, const uint64_t *entry, size_t step_count)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);
	uint64_t mask = model->code.shape.line_mask;
	uint64_t line = has(model, PART_CODE) ? unit->pc & ~mask : UINT64_MAX;

	for (struct spot at = { entry }; at.position < step_count; at.position++) {
		for (; line < unit->pc + unit->steps[at.position + 1].offset; line += mask + 1)
			memory_fetch(model, at, line);
		if (class_is_compound(unit->steps[at.position].class)) {
			if (has(model, PART_STRINGS))
				memory_run_compound(model, at);
		} else if (has(model, PART_DATA)) {
			step_for_each_access(access, unit, at.position)
				memory_use(model, at, entry_address(entry, access), access->reach,
					   access->kind);
		}
	}
}
