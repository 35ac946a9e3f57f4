/*
 * A block that runs whole adds one to its shaped site, and its weights to the clocks. All else goes
 * to a row of the step that it came from.
 */
#include "translator/tools/exact/modelled.h"

#include "translator/core/cache.h"
#include "translator/tools/exact/gates.h"
#include "translator/tools/exact/log.h"
#include "translator/tools/exact/odometer.h"
#include "translator/tools/exact/rows.h"
#include "translator/tools/exact/shapes.h"
#include "translator/tools/exact/steering.h"
#include "translator/tools/units.h"

_Static_assert(MEASURE_COUNT + 2 <= REPORT_SUM_LIMIT, "with the site and the blocks");

/* The column of each measure; or the width. */
static uint8_t columns[MEASURE_COUNT];

static uint32_t weighted_columns; /* a bit for each that a shape may add to */
static bool has_odometer;

static struct profiler *profiler_in(const struct model *model)
{
	return profiler_of(model->options.context);
}

/* Routines add at offsets from the book, or from the waste, which is as large. */
static size_t offset_of_site(uint32_t site)
{
	return SESSION_PAGE + (process.view.sizes.site_limit + (size_t)site) * sizeof(int64_t);
}

void modelled_follow_counting(struct profiler *profiler)
{
	if (!profiler->model)
		return;
	if (!profiler->is_counting && !profiler->waste)
		profiler->waste = memory_reserve(offset_of_site(process.view.sizes.site_limit));
	if (!profiler->is_counting && !profiler->waste)
		translator_abort("no memory for the profile; raise `ulimit -v`");
	profiler->model->sums = profiler->is_counting ? (char *)profiler->book : profiler->waste;
}

static inline void add(struct profiler *profiler, uint32_t site, size_t position, size_t column,
		       uint64_t grains)
{
	if (column == measures_width() || !site || !grains || !profiler->is_counting)
		return;
	rows_own(profiler, site, position)[column] += grains;
	profiler->book->clocks[column] += grains;
}

static struct report_sum clock_sum(size_t column, uint32_t amount)
{
	return (struct report_sum){
		(int32_t)(offsetof(struct book, clocks) + column * sizeof(uint64_t)), amount
	};
}

static struct routine_report report_of(const struct unit *unit)
{
	uint32_t site = label_of(unit)->site;
	const struct shape *shape = shape_at(label_of(unit)->shape);
	struct routine_report report;

	report.calls_listener = false;
	report.leaves_odometer = has_odometer && label_of(unit)->may_cross;
	report.distance = label_of(unit)->distance;
	report.then = NULL;
	report.sum_count = 0;
	report.sums[report.sum_count++] = (struct report_sum){ (int32_t)offset_of_site(site), 1 };
	if (has_odometer)
		return report;
	if (label_of(unit)->may_cross)
		report.then = log_taker_for(label_of(unit)->crossing_kind);
	for (uint32_t rest = site ? weighted_columns : 0; rest; rest &= rest - 1) {
		size_t column = (size_t)__builtin_ctz(rest);
		uint32_t sum = 0;

		for (size_t i = 0; i < unit->step_count; i++)
			sum += shape_weights(shape, i)[column];
		report.sums[report.sum_count] = clock_sum(column, sum);
		report.sum_count += sum != 0;
	}
	if (site && process.settings.exact.dump_period)
		report.sums[report.sum_count++] = clock_sum(measures_width(), 1);
	return report;
}

static void ran(struct model *model, const uint64_t *entry, size_t step_count)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);
	uint32_t site = label_of(unit)->site;

	if (step_count < unit->step_count) {
		if (has_odometer)
			odometer_read(model, entry);
		for (size_t i = 0; site && i < step_count; i++)
			for (size_t column = 0; column < measures_width(); column++)
				add(profiler_in(model), site, i, column,
				    shape_weights(shape_at(label_of(unit)->shape), i)[column]);
		return;
	}
	if (has_odometer) {
		++*(uint64_t *)(void *)(model->sums + offset_of_site(site));
		model->backlog.odometer += label_of(unit)->distance;
		((uint64_t *)(uintptr_t)entry)[unit->word_count - 1] = model->backlog.odometer;
		return;
	}

	struct routine_report report = report_of(unit);

	for (size_t i = 0; i < report.sum_count; i++)
		*(uint64_t *)(void *)(model->sums + report.sums[i].offset) += report.sums[i].amount;
	if (report.then)
		report.then(model, entry + unit->word_count);
}

/* Finding a row misses the host's caches three times over; in a loop, those misses overlap. */
void modelled_file_charges(struct profiler *profiler)
{
	struct charge *first = profiler->charges, *end = first + profiler->charge_count;

	for (struct charge *charge = first; charge < end; charge++) {
		charge->site = label_of(charge->unit)->site;
		__builtin_prefetch(own_bucket(profiler, charge->site, charge->position));
	}
	for (struct charge *charge = first; charge < end; charge++)
		__builtin_prefetch(profiler->rows +
				   *own_bucket(profiler, charge->site, charge->position));
	for (struct charge *charge = first; charge < end; charge++)
		if (charge->site)
			rows_own(profiler, charge->site, charge->position)[charge->column] +=
				charge->grains;
	profiler->charge_count = 0;
}

static inline void charge(struct profiler *profiler, const struct moment *at, unsigned measure,
			  uint64_t grains)
{
	uint8_t column = columns[measure];

	if (column == measures_width())
		return;
	profiler->book->clocks[column] += grains;
	profiler->charges[profiler->charge_count++] =
		(struct charge){ at->unit, grains, 0, (uint8_t)at->position, column };
	if (profiler->charge_count == CHARGE_LIMIT)
		modelled_file_charges(profiler);
}

/* The model's misses of the last level are those of loads, of stores and of fetches. */
static void heard(struct model *model, const struct moment *at, enum model_event event,
		  uint64_t amount)
{
	struct profiler *profiler = profiler_in(model);

	if (!profiler->is_counting)
		return;
	if (has_odometer)
		odometer_read(model, at->entry);
	charge(profiler, at, soft_event_of(event), amount);
	if (event == MODEL_LAST_MISSES)
		charge(profiler, at, MEASURE_LAST_FETCH_MISSES, amount);
	else if (event == MODEL_LAST_LOAD_MISSES || event == MODEL_LAST_STORE_MISSES)
		charge(profiler, at, MEASURE_LAST_FETCH_MISSES, -amount);
	else if (event == MODEL_BRANCH_MISSES && (at->unit->flow & FLOW_CONDITIONAL))
		charge(profiler, at, MEASURE_CONDITIONAL_MISSES, amount);
	else if (event == MODEL_BRANCH_MISSES && (at->unit->flow & FLOW_COMPUTED))
		charge(profiler, at, MEASURE_INDIRECT_MISSES, amount);
}

/* The site serves only to name the place. */
static void add_at(struct profiler *profiler, struct book_place place, enum soft_event event,
		   uint64_t grains)
{
	if (columns[event] < measures_width())
		add(profiler,
		    sites_for_grains(SOFT_TAKEN_BRANCHES,
				     (struct site_place){ place.file, place.offset }),
		    0, columns[event], grains);
}

void modelled_count_taken(struct profiler *profiler, struct book_place place)
{
	add_at(profiler, place, SOFT_TAKEN_BRANCHES, 1);
}

/* The models have spent their time on it, as they have for a count. */
void modelled_take_back(struct profiler *profiler, struct stretch step)
{
	struct book_place place = home_at(step.pc).place;

	for (unsigned event = 0; event < STEP_EVENT_COUNT; event++)
		if (step_counts_as(*step.steps, event))
			add_at(profiler, place, event, UINT64_MAX);
}

/* Where a function ends in generated code depends on what is mapped beside it. */
static unsigned variant_of(const struct block *block)
{
	return gates_follow(block);
}

static void label(const struct unit *unit, const struct block *block, struct site_place place)
{
	uint32_t shape = shapes_find(unit, block);

	label_of(unit)->site = shape ? sites_for_shape(shape, place) : 0;
	label_of(unit)->shape = shape;
	label_of(unit)->distance =
		has_odometer && label_of(unit)->site ? odometer_distance(shape_at(shape)) : 0;
	label_of(unit)->may_cross = gates_follow(block);
	label_of(unit)->crossing_kind =
		gates_kind_of(step_branch(block_steps(block)[block->step_count - 1]));
}

/* Code that is not traced may have crossed before the piece's first entry. */
static void run(struct model *model, const struct trace_piece *piece)
{
	struct profiler *profiler = profiler_in(model);

	if (!steering_instruments(profiler))
		return;
	profiler->model = model;
	modelled_follow_counting(profiler);
	log_take_until(profiler, (uint64_t)piece->words);
	models_run(model, piece);
	/* An entry that was cut short has left no reading. */
	if (has_odometer)
		odometer_read(model, piece->words + piece->count - (piece->end.steps_left > 0));
	modelled_file_charges(profiler);
	profiler->model = NULL;
}

static uint64_t odometer_headroom(const struct thread *thread)
{
	(void)thread;
	return ODOMETER_PIECE_WORDS;
}

static unsigned events_needed_by(unsigned measure)
{
	switch (measure) {
	case MEASURE_CONDITIONAL_MISSES:
	case MEASURE_INDIRECT_MISSES:
		return 1U << MODEL_BRANCH_MISSES;
	case MEASURE_LAST_FETCH_MISSES:
		return 1U << MODEL_LAST_MISSES | 1U << MODEL_LAST_LOAD_MISSES |
		       1U << MODEL_LAST_STORE_MISSES;
	default:
		return measure < STEP_EVENT_COUNT ? 0 : 1U << (measure - STEP_EVENT_COUNT);
	}
}

const struct model_client *modelled_client(void)
{
	static struct model_listener listener = { .ran = ran, .heard = heard };
	static struct model_client client = { .every_block = true,
					      .listener = &listener,
					      .variant = variant_of,
					      .label = label,
					      .report = report_of,
					      .run = run };

	for (unsigned measure = 0; measure < MEASURE_COUNT; measure++) {
		columns[measure] = (uint8_t)measures_column(measure);
		if (measures_have(measure) && shapes_weigh(measure))
			weighted_columns |= 1U << columns[measure];
		client.events |= measures_have(measure) ? events_needed_by(measure) : 0;
	}
	client.modifies_as_store = process.settings.exact.modify_rule == MODIFY_IS_STORE;
	has_odometer = odometer_start();
	listener.events = client.events;
	listener.is_behind = has_odometer ? odometer_read : NULL;
	client.headroom = has_odometer ? odometer_headroom : NULL;
	client.parts = model_parts_for(client.events);

	/* The shapes count accesses, so the model need only list them. */
	if (client.parts & PART_DATA)
		client.parts &= ~(unsigned)PART_ACCESSES;
	return &client;
}
