/* Ties the metrics that were asked for to the lines of the events that were planned for them. */
#include <string.h>

#include "base/number.h"
#include "metric/bind.h"

#define NO_LINE SIZE_MAX

struct binder {
	struct sheet *sheet;
	struct intern cgroups;
	struct intern keys;    /* of struct line_key */
	ARRAY(size_t) line_of; /* for each key */
};

struct line_key {
	uintptr_t label, pmu, cgroup;
};

static struct tally_error *index_lines(struct binder *binder)
{
	for (size_t line = 0; line < binder->sheet->input_count; line++) {
		const struct tally_event *event = binder->sheet->inputs[line].event;
		const char *name = event->cgroup ? event->cgroup : "";
		size_t cgroup, number;

		TRY(intern_add(&binder->cgroups, name, strlen(name), &cgroup));

		struct line_key key = { (uintptr_t)event->label, (uintptr_t)event->pmu, cgroup };

		TRY(intern_add(&binder->keys, &key, sizeof(key), &number));
		if (number == binder->line_of.count)
			TRY(array_push(&binder->line_of, line));
	}
	return NULL;
}

/* A merged line is found through its first event, and suits only a name that means them all. */
static size_t find_line(const struct binder *binder, const struct planned_feed *feed, size_t cgroup)
{
	struct line_key key = { (uintptr_t)feed->label, (uintptr_t)feed->pmu, cgroup };
	size_t number;

	if (!intern_find(&binder->keys, &key, sizeof(key), &number))
		return NO_LINE;

	size_t line = binder->line_of.items[number];

	return binder->sheet->inputs[line].merged && !feed->siblings ? NO_LINE : line;
}

static bool is_split_by_core(const struct binder *binder, const struct planned_metric *planned,
			     size_t cgroup)
{
	array_for_each(feed, &planned->feeds) {
		size_t line = find_line(binder, feed, cgroup);

		if (feed->hybrid && feed->siblings && line != NO_LINE &&
		    !binder->sheet->inputs[line].merged)
			return true;
	}
	return false;
}

/* As perf prints it: the unit of a ScaleUnit such as "100%", then the metric's name. */
static struct tally_error *add_cell(struct binder *binder, struct planned_metric *planned,
				    size_t line, const struct pmu *core)
{
	struct sheet_cell cell = {
		.figure = { planned->name, .input = line, .decimals = 3, .requested = true },
		.formula = &planned->formula,
		.scale = 1,
	};
	const char *scale_unit = planned->metric->definition.scale_unit, *unit = "";
	AUTO_TEXT struct text text = { 0 };
	double scale;

	if (scale_unit && parse_real(scale_unit, &scale, &unit)) {
		cell.scale = scale;
		cell.figure.decimals = 1;
	} else {
		unit = scale_unit ? scale_unit : "";
	}
	text_printf(&text, "%s%s%s", unit, *unit ? "  " : "", planned->name);
	TRY(text_check(&text));
	cell.figure.unit = text.bytes;
	return sheet_add_cell(binder->sheet, cell, core ? core : planned->metric->core);
}

/* The line that a figure stands beside: of its first event, or its first on this kind of core. */
static size_t first_line(const struct binder *binder, const struct planned_metric *planned,
			 size_t cgroup, const struct pmu *core)
{
	size_t first = NO_LINE, duration = NO_LINE;

	array_for_each(feed, &planned->feeds) {
		if (core && feed->hybrid && feed->pmu != core && !feed->siblings)
			return NO_LINE;
		if (feed->is_duration)
			duration = find_line(binder, feed, cgroup);
		else if (first == NO_LINE && (!core || feed->pmu == core))
			first = find_line(binder, feed, cgroup);
	}
	return first == NO_LINE && !core ? duration : first;
}

/* With a `core`, clocks and names that mean every kind of core mean that one alone. */
static struct tally_error *bind_one(struct binder *binder, struct planned_metric *planned,
				    size_t cgroup, const struct pmu *core)
{
	size_t beside = first_line(binder, planned, cgroup, core);
	struct sheet *sheet = binder->sheet;

	if (beside == NO_LINE)
		return NULL;
	array_for_each(feed, &planned->feeds) {
		size_t line = find_line(binder, feed, cgroup);

		if (feed->is_duration) {
			TRY(sheet_add_elapsed(sheet, feed->name));
			continue;
		}
		if (line == NO_LINE || (core && feed->hybrid && feed->pmu != core))
			continue;

		const struct tally_event *event = sheet->inputs[line].event;

		if (core && event_is_clock(event))
			TRY(sheet_add_time_of(sheet, feed->name, beside,
					      feed->raw ? 1 : event->scale));
		else
			TRY(sheet_add_source(sheet, feed->name, line, feed->raw));
	}
	return add_cell(binder, planned, beside, core);
}

static struct tally_error *bind_in_cgroup(struct binder *binder, struct planned_metric *planned,
					  size_t cgroup)
{
	if (!is_split_by_core(binder, planned, cgroup))
		return bind_one(binder, planned, cgroup, NULL);
	array_for_each(feed, &planned->feeds) {
		if (!feed->hybrid || !feed->siblings)
			continue;
		for (size_t i = 0; i <= feed->siblings; i++)
			TRY(bind_one(binder, planned, cgroup, feed[i].pmu));
		break;
	}
	return NULL;
}

static void binder_free(struct binder *binder)
{
	intern_free(&binder->cgroups);
	intern_free(&binder->keys);
	array_free(&binder->line_of);
}

struct tally_error *bind_planned(struct sheet *sheet, struct metric_plan *plan)
{
	CLEANUP(binder_free) struct binder binder = { sheet };

	if (plan->metrics.count)
		TRY(index_lines(&binder));
	array_for_each(planned, &plan->metrics)
		for (size_t cgroup = 0; cgroup < binder.cgroups.keys.count; cgroup++)
			TRY(bind_in_cgroup(&binder, planned, cgroup));
	return NULL;
}
