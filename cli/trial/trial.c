#include "trial/trial.h"

#include <signal.h>
#include <string.h>

#include "common/message.h"
#include "kernel/perf.h"
#include "soft/soft.h"

size_t trial_gauge_of(const struct trial *trial, const struct tally_event *event)
{
	size_t index = 0;

	while (index < trial->gauges.count && strcmp(trial->gauges.items[index].name, event->label))
		index++;
	return index;
}

static enum gauge_source source_of(const struct tally_event *event)
{
	if (event->source == SOURCE_SOFT)
		return SOURCE_OF_SOFT;
	if (event->source == SOURCE_TOOL || event->attr.perf.type == PERF_TYPE_SOFTWARE ||
	    event->attr.perf.type == PERF_TYPE_TRACEPOINT)
		return SOURCE_OF_KERNEL;
	return SOURCE_OF_HARDWARE;
}

/* The events that one name stands for, on each kind of core or on each PMU, share a gauge. */
static struct tally_error *add_gauge(struct trial *trial, const struct tally_event *event)
{
	bool is_time = event->source == SOURCE_TOOL || event_is_clock(event);
	struct gauge gauge = {
		.name = event->label,
		.unit = is_time ? UNIT_NANOSECONDS : UNIT_COUNT,
		.source = source_of(event),
		.user_only = event->source == SOURCE_SOFT || event->attr.perf.exclude_kernel,
	};

	for (const struct tally_event *other = trial->events->events.items; other < event; other++)
		if (other->origin != event->origin && !(other->changes & ADDED_AS_LEADER) &&
		    !strcmp(other->label, event->label))
			return error_with_remedy(error_input("'%s' is given twice", event->label),
						 "leave one out, or rename it with name=");
	if (trial_gauge_of(trial, event) < trial->gauges.count)
		return NULL;
	return array_push(&trial->gauges, gauge);
}

static struct tally_error *sort_events(struct trial *trial)
{
	if (trial->events->events.count > GAUGE_LIMIT)
		return error_input("these are %zu events, and the limit is %d",
				   trial->events->events.count, GAUGE_LIMIT);
	TRY(events_new(trial->events->machine, &trial->native_events));
	trial->native_events->origin_count = trial->events->origin_count;
	trial->native_events->group_count = trial->events->group_count;
	array_for_each(event, &trial->events->events) {
		if (!(event->changes & ADDED_AS_LEADER))
			TRY(add_gauge(trial, event));
		if (event->source != SOURCE_SOFT)
			TRY(events_append(trial->native_events, event));
	}
	return events_regroup(trial->native_events);
}

static bool may_translate(enum source_mode mode)
{
	return mode != SOURCE_MODE_KERNEL && !error_discard(soft_pmu_available());
}

bool trial_has_instructions(const struct trial_options *options)
{
	AUTO_EVENTS struct tally_events *events = NULL;
	enum source_mode mode;
	bool user_only;

	if (!error_discard(context_source_mode(&options->context, &mode)) && may_translate(mode))
		return true;
	return !error_discard(tally_events_parse("instructions:u", NULL, &events)) &&
	       !perf_probe(events->events.items, &user_only);
}

struct tally_error *trial_open(struct trial *trial, struct trial_options *options)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;
	enum source_mode mode;

	if (options->json && options->markdown)
		return error_input("choose one of --json and --markdown");
	TRY(context_source_mode(&options->context, &mode));
	TRY(context_open_machine(&options->context, &machine));
	TRY(events_build(machine, mode, true, add_event_strings, &options->events, &trial->events));
	note_event_warnings(trial->events);
	TRY(sort_events(trial));
	trial->may_translate = may_translate(mode);
	trial->aslr = options->context.aslr;
	signal(SIGCHLD, SIG_DFL); /* were it ignored, a failure's status would be lost */
	return streams_open(&trial->streams, options->passes_input, options->show_output);
}

int trial_finish(struct trial *trial, struct tally_error *error)
{
	int status;

	streams_close(&trial->streams);
	status = report_error(error);
	array_free(&trial->gauges);
	tally_events_free(TAKE(trial->native_events));
	tally_events_free(TAKE(trial->events));
	return trial->start_failure ?: status;
}
