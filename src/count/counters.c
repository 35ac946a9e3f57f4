/* Counting a region of the caller's own code. */
#include <tally/counters.h>

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/sized.h"
#include "count/choose.h"
#include "count/lines.h"
#include "count/reading.h"
#include "count/sources.h"
#include "count/sum.h"
#include "kernel/group_read.h"
#include "source/stopwatch.h"

/* The usual reading is of one event that had its counter all the time. This is all that it takes.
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
	struct count_table table; /* of one place */
	struct source *kernel;
	struct source *tool;           /* or NULL */
	struct session_options target; /* none, which is the caller */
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
	bool user_only = counters->table.outcomes.items[index].user_only && !event_is_clock(event);

	if (plan->count > 1 || event->source != SOURCE_KERNEL || event->snapshot)
		return (struct short_cut){ 0 };
	return (struct short_cut){ &counters->table.cells.items[index],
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
	TRY(array_resize(&counters->zero, counters->table.cells.count));
	array_for_each(plan, &counters->plans.lines)
		TRY(array_push(&counters->short_cuts, short_cut_for(counters, plan)));
	return array_resize(&counters->deltas, counters->table.cells.count);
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

static struct tally_error *open_sources(struct tally_counters *counters, uint64_t flags)
{

	struct kernel_options options = { .inherit = flags & TALLY_COUNT_CHILDREN,
					  .user_reads = true };
	struct count_table *table = &counters->table;

	counters->target.no_inherit = !options.inherit;
	TRY(table_init(table, counters->events));
	TRY(table_add_place(table, (struct place){ .tid = 0, .cpu = -1 }));
	TRY(kernel_source_new(table, &options, &counters->kernel));
	TRY(kernel_source_attach(counters->kernel, 0, START_WHEN_ENABLED, false));
	if (events_use(counters->events, SOURCE_TOOL))
		TRY(tool_source_new(table, &counters->target, NULL, &counters->tool));
	stopwatch_start(&counters->watch);
	TRY(table_settle(table));
	return check_refusals(table, flags & TALLY_COUNT_STRICT);
}

struct tally_error *tally_counters_open(const char *events,
					const struct tally_counters_options *options,
					struct tally_counters **counters)
{
	struct tally_counters_options chosen;

	*counters = NULL;
	TRY(sized_copy(&chosen, sizeof(chosen), options));
	if (chosen.flags & ~(uint64_t)(TALLY_COUNT_CHILDREN | TALLY_COUNT_STRICT))
		return error_unsupported("libtally %s lacks one of the flags %#" PRIx64,
					 TALLY_VERSION, chosen.flags);

	CLEANUP(tally_counters_close_p) struct tally_counters *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory();
	TRY(tally_events_parse(events, chosen.machine, &opened->events));
	TRY(open_sources(opened, chosen.flags));
	TRY(plan_readings(opened));
	*counters = TAKE(opened);
	return NULL;
}

static struct tally_error *enable_tool(struct tally_counters *counters, bool enable)
{
	if (!counters->tool)
		return NULL;
	stopwatch_read(&counters->watch, &counters->table);
	counters->watch.running = enable;
	return counters->tool->ops->enable(counters->tool, enable);
}

/* The kernel's counters start last and stop first, to count as little of tally as can be. */
struct tally_error *tally_counters_start(struct tally_counters *counters)
{
	TRY(enable_tool(counters, true));
	return counters->kernel->ops->enable(counters->kernel, true);
}

struct tally_error *tally_counters_stop(struct tally_counters *counters)
{
	TRY(counters->kernel->ops->enable(counters->kernel, false));
	return enable_tool(counters, false);
}

ALWAYS_INLINE struct tally_error *read_tool(struct tally_counters *counters)
{
	if (!counters->tool)
		return NULL;
	stopwatch_read(&counters->watch, &counters->table);
	return counters->tool->ops->read(counters->tool);
}

/* The kernel's own reset would leave the times, and so spoil the scaling. */
struct tally_error *tally_counters_reset(struct tally_counters *counters)
{
	TRY(read_tool(counters));
	kernel_source_read(counters->kernel);
	for (size_t i = 0; i < counters->zero.count; i++)
		counters->zero.items[i] = counters->table.cells.items[i];
	return NULL;
}

size_t tally_counters_count(const struct tally_counters *counters)
{
	return counters->plans.lines.count;
}

__attribute__((noinline)) static void make_any_reading(struct tally_counters *counters,
						       const struct line_plan *plan,
						       struct tally_reading *reading)
{
	struct place_deltas at = { &counters->table, counters->deltas.items };
	struct sum sum = { 0 };

	for (size_t i = 0; i < plan->count; i++) {
		size_t index = plan->members[i];

		counters->deltas.items[index] = delta_between(
			&counters->events->events.items[index], &counters->zero.items[index],
			&counters->table.cells.items[index]);
	}
	sum_add(&sum, &at, plan->members, plan->count);
	sum_to_reading(&sum, plan->event, reading);
	reading->name = plan->name;
}

ALWAYS_INLINE bool take_short_cut(const struct short_cut *cut, struct tally_reading *reading)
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

ALWAYS_INLINE void make_reading(struct tally_counters *counters, size_t line,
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

	for (size_t i = 0; i < plan->count; i++)
		kernel_source_read_event(counters->kernel, plan->members[i]);
	TRY(read_tool(counters));
	make_reading(counters, index, reading);
	return NULL;
}

struct tally_error *tally_counters_read_all(struct tally_counters *counters,
					    struct tally_reading *readings, size_t count)
{
	if (count > tally_counters_count(counters))
		return too_few_readings(counters, count - 1);
	kernel_source_read(counters->kernel);
	TRY(read_tool(counters));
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
	source_close(counters->kernel);
	source_close(counters->tool);
	table_release(&counters->table);
	lines_free(&counters->plans);
	array_free(&counters->zero);
	array_free(&counters->deltas);
	array_free(&counters->short_cuts);
	tally_events_free(counters->events);
	free(counters);
}
