/* tally list: the events and metrics of a machine. */
#include <fnmatch.h>
#include <string.h>

#include "base/escape.h"
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "event/catalog.h"
#include "metric/metric.h"
#include "output/json.h"
#include "output/sink.h"

enum {
	NAME_WIDTH = 50
};

struct list_options {
	struct context_options context;
	const char *output;
	bool json, names_only, descriptions;
};

#define LIST(kind, letter, name, argument, field, help) \
	OPT(kind, letter, name, argument, struct list_options, field, help)

static const struct option_spec option_table[] = {
	LIST(FLAG, 'j', "json", NULL, json, "print JSON"),
	LIST(FLAG, 0, "raw-dump", NULL, names_only, "print only the names, one a line"),
	LIST(FLAG, 'd', "desc", NULL, descriptions, "print descriptions (the default; --no-desc)"),
	LIST(TEXT, 'o', "output", "FILE", output, "write to FILE"),
	OPTS_MACHINE(struct list_options),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "list",
	.usage = "[OPTION...] [PATTERN...]",
	.description =
		"List events, with the parameters they need, and metrics. A pattern is part of a\n"
		"name, a shell pattern, a PMU, or a kind: hardware, software, cache, tool, soft,\n"
		"pmu, vendor, breakpoint, tracepoint or metric.",
	.examples = "tally list\ntally list soft\ntally list 'sched:*' --json",
	.options = option_table,
};

/* With perf's short forms and its words for the kinds. The last kind is the metrics. */
enum {
	KIND_METRIC = CATALOG_KIND_COUNT
};

static const struct {
	const char *name, *short_name, *tag;
} kinds[] = {
	[CATALOG_HARDWARE] = { "hardware", "hw", "Hardware event" },
	[CATALOG_SOFTWARE] = { "software", "sw", "Software event" },
	[CATALOG_TOOL] = { "tool", "tool", "Tool event" },
	[CATALOG_CACHE] = { "cache", "hwcache", "Hardware cache event" },
	[CATALOG_SOFT] = { "soft", "soft", "Software PMU event" },
	[CATALOG_SYSFS] = { "pmu", "pmu", "Kernel PMU event" },
	[CATALOG_VENDOR] = { "vendor", "pmu", "Vendor event" },
	[CATALOG_BREAKPOINT] = { "breakpoint", "mem", "Hardware breakpoint" },
	[CATALOG_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event" },
	[KIND_METRIC] = { "metric", "metrics", "Metric" },
};

struct list_output {
	struct list_options options;
	char **patterns;
	struct text out;
	struct json json;
	size_t listed;
};

static bool names_kind(const char *pattern, size_t kind)
{
	return !strcasecmp(pattern, kinds[kind].name) ||
	       !strcasecmp(pattern, kinds[kind].short_name);
}

static bool names_any_kind(const char *pattern)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
		if (names_kind(pattern, kind))
			return true;
	return false;
}

static bool matches(const char *pattern, const char *name)
{
	return name && (strcasestr(name, pattern) || !fnmatch(pattern, name, FNM_CASEFOLD));
}

/* With no names, whether anything of the kind could be wanted. */
static bool is_wanted(const struct list_output *lister, size_t kind, const char *const names[3])
{
	for (char **pattern = lister->patterns; *pattern; pattern++) {
		if (names_any_kind(*pattern)
			    ? names_kind(*pattern, kind)
			    : !names || matches(*pattern, names[0]) ||
				      matches(*pattern, names[1]) || matches(*pattern, names[2]))
			return true;
	}
	return !*lister->patterns;
}

static void put_optional(struct json *json, const char *key, const char *value)
{
	if (value && *value)
		json_put_string(json, key, value);
}

static void put_event(struct json *json, const struct event_entry *entry)
{
	json_begin_object(json, NULL);
	json_put_string(json, "name", entry->name);
	json_put_string(json, "kind", kinds[entry->kind].name);
	put_optional(json, "alias", entry->other_name);
	put_optional(json, "pmu", entry->pmu);
	put_optional(json, "encoding", entry->alias ? entry->alias->terms : NULL);
	put_optional(json, "unit", entry->alias ? entry->alias->unit : NULL);
	if (entry->alias && entry->alias->scale != 1)
		json_put_real(json, "scale", entry->alias->scale);
	json_begin_array(json, "parameters");
	array_for_each(parameter, &entry->parameters)
		json_put_string(json, NULL, *parameter);
	json_end_array(json);
	put_optional(json, "description", entry->description);
	put_optional(json, "note", entry->note);
	if (entry->modelled)
		json_put_bool(json, "modelled", true);
	json_end_object(json);
}

static void print_line(struct list_output *lister, const char *const names[2], size_t kind,
		       const char *note, const char *description)
{
	struct text *out = &lister->out;
	size_t start = out->length;

	if (!lister->options.names_only)
		text_append_string(out, "  ");
	escape_printable(out, names[0]);
	if (names[1]) {
		text_append_string(out, lister->options.names_only ? "\n" : " OR ");
		escape_printable(out, names[1]);
	}
	if (!lister->options.names_only) {
		text_align_left(out, start, NAME_WIDTH + 2);
		text_printf(out, " [%s%s%s]", kinds[kind].tag, note ? "; " : "", note ? note : "");
	}
	if (description && *description && lister->options.descriptions &&
	    !lister->options.names_only) {
		text_append_string(out, "\n       ");
		escape_printable(out, description);
	}
	text_append_char(out, '\n');
}

static struct tally_error *list_event(void *context, const struct event_entry *entry)
{
	const char *names[] = { entry->name, entry->other_name,
				entry->alias ? entry->alias->name : NULL };
	struct list_output *lister = context;
	bool of_named_pmu = false;

	for (char **pattern = lister->patterns; *pattern && entry->alias; pattern++)
		of_named_pmu |= !strcasecmp(*pattern, entry->pmu);
	if (!of_named_pmu && !is_wanted(lister, entry->kind, names))
		return NULL;
	lister->listed++;
	if (lister->options.json)
		put_event(&lister->json, entry);
	else if (!lister->options.names_only || entry->kind != CATALOG_BREAKPOINT)
		print_line(lister, names, entry->kind, entry->modelled ? "modelled" : entry->note,
			   entry->description);
	return NULL;
}

static struct tally_error *list_metric(void *context, const struct metric_description *metric)
{
	struct list_output *lister = context;

	if (!is_wanted(lister, KIND_METRIC, (const char *[]){ metric->name, metric->groups, NULL }))
		return NULL;
	lister->listed++;
	if (!lister->options.json) {
		print_line(lister, (const char *[]){ metric->name, NULL }, KIND_METRIC, NULL,
			   metric->description);
		return NULL;
	}
	json_begin_object(&lister->json, NULL);
	json_put_string(&lister->json, "name", metric->name);
	put_optional(&lister->json, "groups", metric->groups);
	put_optional(&lister->json, "formula", metric->formula);
	put_optional(&lister->json, "description", metric->description);
	json_end_object(&lister->json);
	return NULL;
}

/* Without tracefs the other events are still worth listing. */
static struct tally_error *list_kind(struct list_output *lister, struct tally_machine *machine,
				     enum catalog_kind kind)
{
	struct tally_error *error = event_catalog_each(machine, kind, list_event, lister);

	if (!error || kind != CATALOG_TRACEPOINT || !tally_error_remedy(error))
		return error;
	note("tracepoints are left out: %s; %s", tally_error_message(error),
	     tally_error_remedy(error));
	tally_error_free(error);
	return NULL;
}

static void begin_section(struct list_output *lister, const char *key)
{
	if (lister->options.json)
		json_begin_array(&lister->json, key);
}

static void end_section(struct list_output *lister)
{
	if (lister->options.json)
		json_end_array(&lister->json);
}

static struct tally_error *list_all(struct list_output *lister, struct tally_machine *machine)
{
	begin_section(lister, "events");
	for (enum catalog_kind kind = 0; kind < CATALOG_KIND_COUNT; kind++)
		if (is_wanted(lister, kind, NULL))
			TRY(list_kind(lister, machine, kind));
	end_section(lister);
	begin_section(lister, "metrics");
	/* Bare names are for -e, which takes no metrics. */
	if (is_wanted(lister, KIND_METRIC, NULL) &&
	    (!lister->options.names_only || *lister->patterns))
		TRY(metric_each(machine, list_metric, lister));
	end_section(lister);
	return NULL;
}

static struct tally_error *list(struct list_output *lister, int argc, char **argv)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;

	TRY(options_parse(&syntax, &lister->options, argc, argv, &lister->patterns));
	TRY(context_open_machine(&lister->options.context, &machine));
	if (lister->options.json)
		json_begin_object(&lister->json, NULL);
	TRY(list_all(lister, machine));
	if (lister->options.json)
		json_end_object(&lister->json);
	if (!lister->listed && *lister->patterns)
		note("nothing matches '%s'", lister->patterns[0]);
	return sink_write_whole(lister->options.output, &lister->out);
}

int list_main(int argc, char **argv)
{
	struct list_output lister = { .options.descriptions = true, .json.out = &lister.out };
	int status = report_error(list(&lister, argc, argv));

	text_free(&lister.out);
	return status;
}
