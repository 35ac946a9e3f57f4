#include "model/memory.h"

/* What one access has missed. It counts once at each level, even if it lies in two lines. */
struct shortfall {
	bool first;
	bool last;
	bool page;
};

static bool has(const struct model *model, enum model_part part)
{
	return model->options.parts & part;
}

/* The last level sees every miss of the first, whether or not the middle one has the line. */
static enum depth find_line(struct model *model, uint64_t address, uint64_t size,
			    struct shortfall *missed)
{
	bool in_last = true;

	if (has(model, PART_LAST))
		for (uint64_t done = 0; done < size; done += 1U << model->last.line_shift)
			in_last &= lru_touch(&model->last, address + done);
	missed->first = true;
	missed->last |= !in_last;
	if (has(model, PART_TIME) && lru_touch(&model->middle, address))
		return IN_MIDDLE;
	return in_last ? IN_LAST : IN_MEMORY;
}

static void count_last_level(struct model *model, struct moment at, struct shortfall missed)
{
	model_count(model, at, MODEL_LAST_REFERENCES, 1);
	model_count(model, at, MODEL_LAST_MISSES, missed.last);
}

static void fetch_line(struct model *model, struct moment at, uint64_t address)
{
	uint64_t size = 1U << model->code.line_shift;
	struct shortfall missed = { 0 };
	const struct depth_cost *cost =
		&model->parameters->depths[find_line(model, address, size, &missed)];

	model_count(model, at, MODEL_FETCH_MISSES, 1);
	count_last_level(model, at, missed);
	model_count(model, at, MODEL_TICKS,
		    address == model->last_fetch_miss + size ? cost->streamed_fetch : cost->fetch);
	model->last_fetch_miss = address;
}

static bool is_foreseen(struct model *model, struct moment at, uint64_t address)
{
	uint64_t line = 1U << model->data.line_shift;
	bool strided = streams_see_stride(&model->streams, moment_pc(at), address, line,
					  model->parameters->longest_stride);

	return streams_see_row(&model->streams, address, line) | strided;
}

/* Nothing waits for a store, or for a line that was prefetched, unless they come too thick. */
static void charge_miss(struct model *model, struct moment at, uint64_t address, enum depth depth,
			bool loads, bool walks)
{
	const struct model_parameters *parameters = model->parameters;
	const struct depth_cost *cost = &parameters->depths[depth];
	struct occasion now = model_occasion(model, at);
	bool streamed = is_foreseen(model, at, address);
	uint32_t spacing = streamed ? cost->streamed : cost->scattered;
	uint64_t wait = overlap_queue(&model->overlap, &now,
				      MAX(spacing, walks ? parameters->walk_spacing : 0U));

	now.clock += wait;
	if (loads && !streamed && !streams_were_hinted(&model->streams, address))
		wait += overlap_load(&model->overlap, &now, address,
				     cost->latency + (walks ? parameters->walk_latency : 0U));
	model_count(model, at, MODEL_TICKS, wait);
}

/* The TLB is asked only about lines that the first level lacks. */
static void bring_line(struct model *model, struct moment at, uint64_t address, bool loads,
		       struct shortfall *missed)
{
	bool walks = has(model, PART_PAGES) && !lru_touch(&model->pages, address);
	enum depth depth = find_line(model, address, 1U << model->data.line_shift, missed);

	missed->page |= walks;
	if (has(model, PART_TIME))
		charge_miss(model, at, address, depth, loads, walks);
}

/* One that loads and then stores can miss only as a load. */
static void use_bytes(struct model *model, struct moment at, uint64_t address, uint64_t reach,
		      bool loads)
{
	uint64_t size = 1U << model->data.line_shift, line = address & -size;
	struct shortfall missed = { 0 };

	for (uint64_t left = (address - line + reach) / size + 1; left; left--, line += size)
		if (!first_level_touch(&model->data, line, ++model->uses))
			bring_line(model, at, line, loads, &missed);
	if (!missed.first)
		return;
	model_count(model, at, loads ? MODEL_LOAD_MISSES : MODEL_STORE_MISSES, 1);
	model_count(model, at, loads ? MODEL_LAST_LOADS : MODEL_LAST_STORES, 1);
	model_count(model, at, loads ? MODEL_LAST_LOAD_MISSES : MODEL_LAST_STORE_MISSES,
		    missed.last);
	model_count(model, at, MODEL_PAGE_MISSES, loads && missed.page);
	count_last_level(model, at, missed);
}

static void run_access(struct model *model, struct moment at, const struct access *access)
{
	uint64_t address = alias_apply(model->options.alias, entry_address(at.entry, access));

	if (access->kind == USE_HINTS)
		streams_hint(&model->streams, address & -(UINT64_C(1) << model->data.line_shift));
	else
		use_bytes(model, at, address, access->reach, access->kind & USE_LOADS);
}

void memory_run_touch(struct model *model, const uint64_t *entry, const struct access *touch)
{
	struct moment at = { entry, entry_unit(model->options.units, entry) };

	for (size_t i = touch->first; i < touch->end; i++) {
		at.position = unit_accesses(at.unit)[i].position;
		run_access(model, at, &unit_accesses(at.unit)[i]);
	}
}

/* Each line that a string lies in is one access. The strings advance side by side. */
static void run_strings(struct model *model, struct moment at, uint64_t bytes, bool backwards)
{
	uint64_t size = 1U << model->data.line_shift;

	for (uint64_t done = 0; done < bytes + size; done += size) {
		moment_for_each_access(access, at) {
			uint64_t from =
				entry_address(at.entry, access) + (backwards ? access->reach : 0);
			uint64_t skipped = (backwards ? ~from : from) % size;
			uint64_t address = backwards ? from - done : from + done;
			bool loads = access->kind & USE_LOADS;

			if (done >= bytes + skipped)
				continue;
			model_count(model, at, loads ? MODEL_LOADS : MODEL_STORES, 1);
			if (has(model, PART_DATA))
				use_bytes(model, at, alias_apply(model->options.alias, address), 0,
					  loads);
		}
	}
}

void memory_run_repeat(struct model *model, struct moment at)
{
	const struct model_parameters *parameters = model->parameters;
	const struct access *first = &unit_accesses(at.unit)[moment_step(at)->first_access];
	const uint64_t *words = at.entry + unit_repeat_word(at.unit, at.position);
	uint64_t elements = words[COUNT_BEFORE] - words[COUNT_AFTER];
	uint64_t bytes = elements * (first->reach + 1U);
	bool backwards = words[ADDRESS_AFTER] < at.entry[first->word];

	model_count(model, at, MODEL_STRING_BYTES, bytes);
	model_count(model, at, MODEL_TICKS,
		    backwards || moment_step(at)->class == CLASS_SCAN
			    ? elements * parameters->scan_step
			    : bytes / parameters->bulk_bytes_per_tick);
	if (bytes && has(model, PART_ACCESSES))
		run_strings(model, at, bytes, backwards);
}

void memory_run_steps(struct model *model, const uint64_t *entry, size_t step_count)
{
	struct moment at = { entry, entry_unit(model->options.units, entry) };
	uint64_t size = 1U << model->code.line_shift;
	uint64_t line = has(model, PART_CODE) ? at.unit->pc & -size : UINT64_MAX;

	for (; at.position < step_count; at.position++) {
		for (; line < at.unit->pc + moment_step(at)[1].offset; line += size)
			if (!first_level_touch(&model->code, line, ++model->uses))
				fetch_line(model, at, line);
		if (class_repeats(moment_step(at)->class)) {
			if (has(model, PART_STRINGS))
				memory_run_repeat(model, at);
		} else if (has(model, PART_DATA)) {
			moment_for_each_access(access, at)
				run_access(model, at, access);
		}
	}
}
