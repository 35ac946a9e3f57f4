/* tally cpc: probes that fire once in every so many events. */
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "common/target.h"
#include "cpc/listing.h"
#include "cpc/view.h"
#include "output/sink.h"
#include "recording/sampling_run.h"

#define LONGEST_INTERVAL_MS UINT64_C(86400000)

struct cpc_options {
	struct context_options context;
	struct target_options target;
	struct key_order by;
	const char *output;
	uint64_t interval_ms;
	bool list, json;
	char **operands, **command;
};

struct cpc {
	struct cpc_options options;
	struct arena arena;
	probe_list probes;
	struct tally_machine *machine;
	struct target target;
	struct tally_events *events;
	struct sampler *sampler;
	ARRAY(struct firing_source) sources; /* one for each of the sampler's events */
	struct firings firings;
	ARRAY(struct probe_totals) before_interval;
	struct sink sink;
	uint64_t start_ns, next_view_ns;
};

static struct tally_error *take_keys(void *options, const char *value)
{
	return key_order_parse(&((struct cpc_options *)options)->by, value);
}

static struct tally_error *take_interval(void *context, const char *value)
{
	uint64_t *interval = &((struct cpc_options *)context)->interval_ms;

	if (parse_unsigned(value, strlen(value), interval) && *interval &&
	    *interval <= LONGEST_INTERVAL_MS)
		return NULL;
	return error_with_remedy(error_input("-I cannot be '%s'", value),
				 "give milliseconds, from 1 up to a day");
}

static const struct option_spec option_table[] = {
	OPT_CALL(0, "by", "KEY,...", take_keys, "of comm, pid, tid, cpu, dso, sym and stack"),
	OPT_CALL('I', "interval-print", "MS", take_interval, "also print each interval as it ends"),
	OPT(FLAG, 'l', "list", NULL, struct cpc_options, list,
	    "list the probes that can fire here, or those that match patterns"),
	OPT(FLAG, 0, "json", NULL, struct cpc_options, json, "print JSON"),
	OPT(TEXT, 'o', "output", "FILE", struct cpc_options, output, "write to FILE"),
	OPTS_TARGET(struct cpc_options),
	OPTS_SOURCE(struct cpc_options),
	OPT_ASLR(struct cpc_options),
	OPTS_MACHINE(struct cpc_options),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "cpc",
	.usage = "[OPTION...] PROBE... [-- COMMAND [ARGUMENT...]]",
	.description =
		"Fire each probe once in every PERIOD events, and set the estimate beside the\n"
		"true count. A probe is [cpc:::]EVENT-MODE[-MASK]-PERIOD: EVENT is a name from\n"
		"'tally list' with _ for -, MODE is user, kernel or all, and MASK is in hex.",
	.examples = "tally cpc branches-user-100000 --by sym -- ./prog\n"
		    "tally cpc page_faults-all-100 --by comm,stack -a -I 1000\n"
		    "tally cpc -l",
	.options = option_table,
};

/* Probes and options mingle, so only -- can tell where the command starts. */
static struct tally_error *parse_options(struct cpc_options *options, int argc, char **argv)
{
	int own = 1;

	while (own < argc && strcmp(argv[own], "--"))
		own++;
	options->command = own + 1 < argc ? argv + own + 1 : NULL;
	argv[own] = NULL;
	return options_parse(&syntax, options, own, argv, &options->operands);
}

static struct tally_error *take_record(void *context, const struct perf_event_header *record)
{
	struct cpc *cpc = context;
	size_t event =
		sampler_event_of(cpc->sampler, record) - sampler_plan(cpc->sampler)->events.items;

	return firings_add(&cpc->firings, &cpc->sources.items[event], record);
}

static void prepare_child(void *context)
{
	(void)context;
	restore_file_limit();
}

static struct tally_error *open_sampler(struct cpc *cpc)
{
	const struct key_order *by = &cpc->options.by;
	const struct sampler_options options = {
		.events = cpc->events,
		.settings.call_graph =
			key_order_has(by, KEY_STACK) ? CALL_GRAPH_FP : CALL_GRAPH_NONE,
		.settings.extra_fields = key_order_has(by, KEY_CPU) ? PERF_SAMPLE_CPU : 0,
		.settings.no_inherit = cpc->options.target.tids,
		.argv = cpc->options.command,
		.cpus = &cpc->target.cpus,
		.tasks = &cpc->target.tasks,
		.whole_processes = cpc->target.whole_processes,
		.true_counts = true,
		.aslr = cpc->options.context.aslr,
		.prepare_child = prepare_child,
		.handler = take_record,
		.context = cpc,
	};

	raise_file_limit();
	TRY(sampler_open(&options, &cpc->sampler));
	array_for_each(sampled, &sampler_plan(cpc->sampler)->events) {
		struct firing_source source = { &sampled->attr.perf, .probe = -1 };

		array_for_each(probe, &cpc->probes)
			if (probe_owns(probe, sampled->event) &&
			    !(sampled->event->changes & ADDED_AS_LEADER))
				source.probe = (int32_t)(probe - cpc->probes.items);
		TRY(array_push(&cpc->sources, source));
	}
	return NULL;
}

static struct tally_error *view_counts(struct cpc *cpc, struct view *view)
{
	TRY(array_resize(&view->probes, cpc->probes.count));
	for (size_t i = 0; i < view->probes.count; i++)
		view->probes.items[i].probe = &cpc->probes.items[i];
	for (size_t i = 0; i < cpc->sources.count; i++) {
		const struct sampled_event *sampled = &sampler_plan(cpc->sampler)->events.items[i];
		struct true_count count;

		if (cpc->sources.items[i].probe < 0)
			continue;

		struct probe_view *probe = &view->probes.items[cpc->sources.items[i].probe];

		TRY(sampler_true_count(cpc->sampler, i, &count));
		probe->totals.counted += count.value;
		probe->totals.lost += sampled->lost;
		probe->totals.throttled += sampled->throttles;
		probe->count_is_scaled |= count.is_scaled;
		probe->emulated = sampled->event->source == SOURCE_SOFT;
		probe->user_only =
			sampled->user_only || (probe->emulated && probe->probe->mode == PROBE_ALL);
	}
	return NULL;
}

/* A scaled count can fall a little from one reading to the next. */
static uint64_t take_growth(uint64_t now, uint64_t *before)
{
	uint64_t growth = now - MIN(now, *before);

	*before += growth;
	return growth;
}

static struct tally_error *keep_only_interval(struct cpc *cpc, struct view *view)
{
	TRY(array_resize(&cpc->before_interval, view->probes.count));
	for (size_t i = 0; i < view->probes.count; i++) {
		struct probe_totals *now = &view->probes.items[i].totals;
		struct probe_totals *before = &cpc->before_interval.items[i];

		now->counted = take_growth(now->counted, &before->counted);
		now->lost = take_growth(now->lost, &before->lost);
		now->throttled = take_growth(now->throttled, &before->throttled);
	}
	return NULL;
}

static struct tally_error *end_round(struct cpc *cpc)
{
	TRY(sampler_drain(cpc->sampler));
	return firings_end_round(&cpc->firings, false);
}

static struct tally_error *print_view(struct cpc *cpc, bool is_interval)
{
	CLEANUP(view_free)
	struct view view = { .by = &cpc->options.by, .is_interval = is_interval };

	view.elapsed_ns = monotonic_ns() - cpc->start_ns;
	view.partial = sampler_partial_reason(cpc->sampler);
	TRY(view_counts(cpc, &view));
	if (is_interval) {
		TRY(keep_only_interval(cpc, &view));
		TRY(end_round(cpc)); /* lets through the firings that waited for their turn */
	}
	TRY(view_take_firings(&view, &cpc->firings));
	(cpc->options.json ? view_print_json : view_print_text)(&view, &cpc->sink.text);
	return sink_flush(&cpc->sink);
}

static void start_clock(struct cpc *cpc)
{
	cpc->start_ns = monotonic_ns();
	if (cpc->options.interval_ms)
		cpc->next_view_ns = cpc->start_ns + cpc->options.interval_ms * NS_PER_MS;
}

static struct tally_error *on_drain(void *context)
{
	struct cpc *cpc = context;
	uint64_t interval = cpc->options.interval_ms * NS_PER_MS, now = monotonic_ns();

	TRY(firings_end_round(&cpc->firings, false));
	if (now < cpc->next_view_ns)
		return NULL;
	cpc->next_view_ns = now + interval - (now - cpc->start_ns) % interval;
	return print_view(cpc, true);
}

static struct tally_error *prepare(struct cpc *cpc, enum source_mode mode)
{
	const struct cpc_options *options = &cpc->options;

	for (char **operand = options->operands; *operand; operand++)
		TRY(probes_parse(&cpc->probes, *operand, &cpc->arena));
	if (!cpc->probes.count)
		return error_with_remedy(error_input("cpc needs a probe"),
					 "such as page_faults-all-100; -l lists them");
	TRY(target_resolve(&options->target, cpc->machine, options->command, &cpc->target));
	TRY(events_build(cpc->machine, mode, target_is_command(&cpc->target), probes_add_events,
			 &cpc->probes, &cpc->events));
	TRY(open_sampler(cpc));
	note_event_warnings(cpc->events);
	TRY(firings_open(&cpc->firings, &options->by));
	TRY(sink_open(&cpc->sink, options->output, false, STDOUT_FILENO));
	return sampling_catch_signals();
}

static struct tally_error *list(const struct cpc *cpc, enum source_mode mode)
{
	const struct cpc_options *options = &cpc->options;
	AUTO_TEXT struct text out = { 0 };

	if (options->command)
		return error_input("-l runs no command");
	TRY(list_probes(
		&(struct listing_options){ cpc->machine, mode, options->operands, options->json },
		&out));
	return sink_write_whole(options->output, &out);
}

static struct tally_error *run(struct cpc *cpc, int argc, char **argv, struct run_status *status)
{
	const struct run_hooks hooks = { NULL, on_drain, &cpc->next_view_ns, cpc };
	enum source_mode mode;

	TRY(parse_options(&cpc->options, argc, argv));
	TRY(context_source_mode(&cpc->options.context, &mode));
	TRY(context_open_machine(&cpc->options.context, &cpc->machine));
	if (cpc->options.list)
		return list(cpc, mode);
	TRY(prepare(cpc, mode));
	start_clock(cpc);
	TRY(sampling_run(cpc->sampler, &hooks, status));
	TRY(firings_end_round(&cpc->firings, true));
	if (cpc->options.interval_ms)
		TRY(print_view(cpc, true));
	TRY(print_view(cpc, false));
	note_sampling_gaps(cpc->sampler, "give a longer period");
	return sink_close(&cpc->sink);
}

int cpc_main(int argc, char **argv)
{
	struct cpc cpc = { .next_view_ns = UINT64_MAX };
	struct run_status status = { 0 };
	int exit_status = sampling_exit_status(run(&cpc, argc, argv, &status), &status);

	sink_discard(&cpc.sink);
	firings_close(&cpc.firings);
	sampler_close(cpc.sampler);
	tally_events_free(cpc.events);
	target_free(&cpc.target);
	tally_machine_close(cpc.machine);
	array_free(&cpc.before_interval);
	array_free(&cpc.sources);
	array_free(&cpc.probes);
	arena_free(&cpc.arena);
	return exit_status;
}
