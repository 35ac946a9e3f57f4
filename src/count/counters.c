/*
 * The public <tally/counters.h>. Reading the caller's own counters is the path that must be fast.
 */
#include <tally/counters.h>

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/sized.h"
#include "count/lines.h"
#include "count/others.h"
#include "count/own_advice.h"
#include "count/reading.h"
#include "count/sources.h"
#include "count/sum.h"
#include "kernel/group_read.h"
#include "launch/choose.h"
#include "target/stopwatch.h"

#define KNOWN_FLAGS ((TALLY_COUNT_WHOLE_TREE << 1) - 1)

/*
 * The usual reading is of one event that had its counter all the time. This is all that it takes.
 */
struct short_cut {
	const struct cell *now; /* NULL if the line is not that simple */
	const struct cell *zero;
	const char *name;
	const char *unit;
	double scale;
	uint32_t flags;
};

struct tally_counters {
	struct tally_events *events;
	struct count_table *table; /* `own_table`, or that of the others' run */
	struct others others;
	bool is_translated;

	/* For the caller, at one place. */
	struct count_table own_table;
	struct count_source *kernel;
	struct count_source *tool;   /* or NULL */
	struct count_options target; /* none, which is the caller */
	struct stopwatch watch;

	struct line_plans plans;
	ARRAY(struct cell) zero; /* the table at the last reset */
	ARRAY(struct delta) deltas;
	ARRAY(struct short_cut) short_cuts; /* one a line */
};

DEFINE_CLEANUP(tally_counters_close, struct tally_counters *)

static int compare_origins(const void *left, const void *right)
{
	const struct line_plan *a = left, *b = right;

	return COMPARE(a->event->origin, b->event->origin);
}

static struct short_cut short_cut_for(const struct tally_counters *counters,
				      const struct line_plan *plan)
{
	const struct tally_event *event = plan->event;
	size_t index = plan->members[0];
	bool user_only = counters->table->outcomes.items[index].user_only && !event_is_clock(event);

	if (counters->others.run || counters->is_translated || plan->count > 1 ||
	    event->source != SOURCE_KERNEL || event->snapshot)
		return (struct short_cut){ 0 };
	return (struct short_cut){ &counters->table->cells.items[index],
				   &counters->zero.items[index],
				   plan->name,
				   event->unit,
				   event->scale,
				   user_only ? TALLY_USER_ONLY : 0 };
}

/* Regrouping may have moved events and added slots; callers index what they wrote. */
static struct tally_error *plan_readings(struct tally_counters *counters)
{
	TRY(lines_plan(counters->events, MERGE_ALL, &counters->plans));
	array_sort(&counters->plans.lines, compare_origins);
	while (array_last(&counters->plans.lines)->event->changes & ADDED_AS_LEADER)
		counters->plans.lines.count--;
	TRY(array_resize(&counters->zero, counters->table->cells.count));
	array_for_each(plan, &counters->plans.lines)
		TRY(array_push(&counters->short_cuts, short_cut_for(counters, plan)));
	return array_resize(&counters->deltas, counters->table->outcomes.count);
}

static struct tally_error *check_refusals(struct count_table *table, bool strict)
{
	size_t refused = 0, first = 0;

	for (size_t i = table->outcomes.count; i--;) {
		if (table->outcomes.items[i].refusal) {
			refused++;
			first = i;
		}
	}
	return refused == table->outcomes.count || (strict && refused)
		       ? table_take_refusal(table, first)
		       : NULL;
}

static struct tally_error *open_for_caller(struct tally_counters *counters, const char *events,
					   const struct tally_counters_options *chosen)
{
	struct kernel_options options = { .inherit = chosen->flags & TALLY_COUNT_CHILDREN,
					  .user_reads = true };
	struct count_table *table = &counters->own_table;

	if (chosen->flags & TALLY_COUNT_SOFT)
		return error_with_remedy(error_input("the software PMU counts only a command"),
					 "leave out TALLY_COUNT_SOFT, and start this program with "
					 "`tally run --soft --`");
	TRY(tally_events_parse(events, chosen->machine, &counters->events));
	counters->target.no_inherit = !options.inherit;
	TRY(table_init(table, counters->events));
	TRY(table_add_place(table, (struct count_place){ .tid = 0, .cpu = -1 }));
	TRY(kernel_source_new(table, &options, &counters->kernel));
	TRY(kernel_source_attach(counters->kernel, 0, START_WHEN_ENABLED, false));
	if (events_use(counters->events, SOURCE_TOOL))
		TRY(tool_source_new(table, &counters->target, NULL, &counters->tool));
	stopwatch_start(&counters->watch);
	advise_own_thread(table);
	return table_settle(table);
}

static struct tally_error *open_events(struct tally_counters *counters, const char *events,
				       const struct tally_counters_options *chosen)
{
	struct others *others = &counters->others;

	TRY(others_are_named(chosen) ? others_open(others, events, chosen, &counters->events)
				     : open_for_caller(counters, events, chosen));
	counters->table = others->run ? count_run_table(others->run) : &counters->own_table;
	counters->is_translated = others->run && events_use(counters->events, SOURCE_SOFT);
	array_for_each(outcome, &counters->table->outcomes)
		counters->is_translated |= outcome->is_emulated;
	return check_refusals(counters->table, chosen->flags & TALLY_COUNT_STRICT);
}

struct tally_error *tally_counters_open(const char *events,
					const struct tally_counters_options *options,
					struct tally_counters **counters)
{
	struct tally_counters_options chosen;

	*counters = NULL;
	TRY(sized_copy(&chosen, sizeof(chosen), options));
	if (chosen.flags & ~(uint64_t)KNOWN_FLAGS)
		return error_unsupported("libtally %s lacks one of the flags %#" PRIx64,
					 TALLY_VERSION, chosen.flags);

	CLEANUP(tally_counters_close_p) struct tally_counters *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory();

	struct tally_error *error = open_events(opened, events, &chosen);

	if (error && opened->events && chosen.command && !(chosen.flags & TALLY_COUNT_NO_SOFT))
		return explain_not_emulated(error, opened->events);
	TRY(error);
	TRY(plan_readings(opened));
	*counters = TAKE(opened);
	return NULL;
}

static struct tally_error *enable_tool(struct tally_counters *counters, bool enable)
{
	if (!counters->tool)
		return NULL;
	stopwatch_read(&counters->watch, counters->table);
	counters->watch.running = enable;
	return counters->tool->ops->enable(counters->tool, enable);
}

/* The kernel's counters start last and stop first, to count as little of tally as can be. */
struct tally_error *tally_counters_start(struct tally_counters *counters)
{
	if (counters->others.run)
		return others_enable(&counters->others, true);
	TRY(enable_tool(counters, true));
	return counters->kernel->ops->enable(counters->kernel, true);
}

struct tally_error *tally_counters_stop(struct tally_counters *counters)
{
	if (counters->others.run)
		return others_enable(&counters->others, false);
	TRY(counters->kernel->ops->enable(counters->kernel, false));
	return enable_tool(counters, false);
}

FOLDED struct tally_error *read_tool(struct tally_counters *counters)
{
	if (!counters->tool)
		return NULL;
	stopwatch_read(&counters->watch, counters->table);
	return counters->tool->ops->read(counters->tool);
}

FOLDED struct tally_error *read_all(struct tally_counters *counters)
{
	if (__builtin_expect(counters->others.run != NULL, false))
		return others_read(&counters->others);
	kernel_source_read(counters->kernel);
	return read_tool(counters);
}

/* The kernel's own reset would leave the times, and so spoil the scaling. */
struct tally_error *tally_counters_reset(struct tally_counters *counters)
{
	TRY(counters->others.run ? others_read(&counters->others) : read_tool(counters));
	if (counters->kernel)
		kernel_source_read(counters->kernel);
	for (size_t i = 0; i < counters->zero.count; i++)
		counters->zero.items[i] = counters->table->cells.items[i];
	return NULL;
}

struct tally_error *tally_counters_wait(struct tally_counters *counters, unsigned timeout_ms)
{
	if (!counters->others.run)
		return error_input(
			"the counters count the calling thread, which cannot be waited for");
	return others_wait(&counters->others, monotonic_ns() + timeout_ms * NS_PER_MS);
}

bool tally_counters_ended(const struct tally_counters *counters, int *wait_status)
{
	if (counters->others.has_ended && wait_status)
		*wait_status = count_run_workload(counters->others.run)->wait_status;
	return counters->others.has_ended;
}

pid_t tally_counters_pid(const struct tally_counters *counters)
{
	return counters->others.run ? count_run_workload(counters->others.run)->pid : 0;
}

size_t tally_counters_count(const struct tally_counters *counters)
{
	return counters->plans.lines.count;
}

/* Whether it counts the program's instructions alone, though they were translated. */
static bool is_processors(const struct tally_event *event, const struct tally_reading *reading)
{
	return event->source == SOURCE_SOFT ||
	       (reading->flags & TALLY_EMULATED && event->attr.perf.type != PERF_TYPE_SOFTWARE);
}

__attribute__((noinline)) static void make_any_reading(struct tally_counters *counters,
						       const struct line_plan *plan,
						       struct tally_reading *reading)
{
	const struct count_table *table = counters->table;
	struct sum sum = { 0 };

	for (size_t place = 0; place < table->places.count; place++) {
		struct place_deltas at = { table, counters->deltas.items,
					   table->places.items[place].cpu >= 0 };

		for (size_t i = 0; i < plan->count; i++) {
			size_t event = plan->members[i],
			       cell = place * table->outcomes.count + event;

			counters->deltas.items[event] = delta_between(
				&counters->events->events.items[event], &counters->zero.items[cell],
				&table->cells.items[cell]);
		}
		sum_add(&sum, &at, plan->members, plan->count);
	}
	sum_to_reading(&sum, plan->event, reading);
	reading->name = plan->name;
	if (counters->is_translated && !is_processors(plan->event, reading) &&
	    sum_has_value(&sum)) {
		reading->flags |= TALLY_INFLATED;
		reading->note = reading->note ?: "it includes the software PMU's translation";
	}
}

FOLDED bool take_short_cut(const struct short_cut *cut, struct tally_reading *reading)
{
	if (!cut->now)
		return false;

	int64_t value = (int64_t)(cut->now->count.value - cut->zero->count.value);
	int64_t enabled = (int64_t)(cut->now->count.enabled - cut->zero->count.enabled);
	int64_t running = (int64_t)(cut->now->count.running - cut->zero->count.running);

	*reading = (struct tally_reading){
		.name = cut->name,
		.unit = cut->unit,
		.value = (double)value * cut->scale,
		.count = value,
		.raw = value,
		.time_enabled = enabled,
		.time_running = running,
		.flags = cut->flags,
	};
	/* One branch and not four: a system call may leave the predictor cold. */
	return (cut->now->state == CELL_COUNTING) & (value >= 0) & (enabled > 0) &
	       (running == enabled);
}

FOLDED void make_reading(struct tally_counters *counters, size_t line,
			 struct tally_reading *reading)
{
	if (__builtin_expect(!take_short_cut(&counters->short_cuts.items[line], reading), false))
		make_any_reading(counters, &counters->plans.lines.items[line], reading);
}

static struct tally_error *too_few_readings(const struct tally_counters *counters, size_t index)
{
	return error_input("there is no reading %zu: the counters have %zu, numbered from 0", index,
			   tally_counters_count(counters));
}

struct tally_error *tally_counters_read(struct tally_counters *counters, size_t index,
					struct tally_reading *reading)
{
	if (index >= tally_counters_count(counters))
		return too_few_readings(counters, index);

	const struct line_plan *plan = &counters->plans.lines.items[index];

	for (size_t i = 0; counters->kernel && i < plan->count; i++)
		kernel_source_read_event(counters->kernel, plan->members[i]);
	TRY(counters->others.run ? others_read(&counters->others) : read_tool(counters));
	make_reading(counters, index, reading);
	return NULL;
}

struct tally_error *tally_counters_read_all(struct tally_counters *counters,
					    struct tally_reading *readings, size_t count)
{
	if (count > tally_counters_count(counters))
		return too_few_readings(counters, count - 1);
	TRY(read_all(counters));
	for (size_t i = 0; i < count; i++)
		make_reading(counters, i, &readings[i]);
	return NULL;
}

static void format_reading(const struct tally_reading *reading, double scale, struct text *out)
{
	AUTO_TEXT struct text remark = { 0 };

	if (reading_placeholder(reading))
		text_printf(out, "%18s", reading_placeholder(reading));
	else if (scale == 1)
		text_printf(out, "%18" PRIu64, reading->count);
	else
		text_printf(out, "%18.2f", reading->value);
	text_printf(out, " %-6s ", reading->unit);
	escape_printable(out, reading->name);
	reading_remark(reading, &remark);
	if (reading->status == TALLY_NOT_SUPPORTED)
		text_append_string(&remark, reading->note);
	if (reading->status == TALLY_ESTIMATED)
		text_printf(&remark, "%sestimated from %.2f%% of the time",
			    remark.length ? ", " : "",
			    100.0 * (double)reading->time_running / (double)reading->time_enabled);
	if (remark.length)
		text_printf(out, "  # %s", remark.bytes);
	text_append_char(out, '\n');
	out->failed |= remark.failed;
}

struct tally_error *tally_counters_print(struct tally_counters *counters, FILE *stream)
{
	AUTO_ARRAY ARRAY(struct tally_reading) readings = { 0 };
	AUTO_TEXT struct text out = { 0 };

	TRY(array_resize(&readings, tally_counters_count(counters)));
	TRY(tally_counters_read_all(counters, readings.items, readings.count));
	for (size_t i = 0; i < readings.count; i++)
		format_reading(&readings.items[i], counters->plans.lines.items[i].event->scale,
			       &out);
	TRY(text_check(&out));
	if (fputs(text_string(&out), stream) == EOF || fflush(stream))
		return error_system(errno, "cannot print the counts");
	return NULL;
}

void tally_counters_close(struct tally_counters *counters)
{
	if (!counters)
		return;
	others_close(&counters->others);
	source_close(counters->kernel);
	source_close(counters->tool);
	table_release(&counters->own_table);
	lines_free(&counters->plans);
	array_free(&counters->zero);
	array_free(&counters->deltas);
	array_free(&counters->short_cuts);
	tally_events_free(counters->events);
	free(counters);
}
