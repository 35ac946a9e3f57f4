#include "output/prometheus.h"

#include <string.h>

#include "base/escape.h"
#include "output/json.h"

enum family {
	FAMILY_COUNT,
	FAMILY_LEVEL,
	FAMILY_ENABLED,
	FAMILY_RUNNING,
	FAMILY_STATUS,
	FAMILY_METRIC,
	FAMILY_ELAPSED,
};

static const struct {
	const char *name, *type, *help;
} families[] = {
	[FAMILY_COUNT] = { "tally_events_total", "counter",
			   "What an event has counted, in its unit." },
	[FAMILY_LEVEL] = { "tally_event_level", "gauge",
			   "The reading of an event that measures a level, in its unit." },
	[FAMILY_ENABLED] = { "tally_event_enabled_seconds_total", "counter",
			     "Time for which an event was enabled." },
	[FAMILY_RUNNING] = { "tally_event_running_seconds_total", "counter",
			     "Time for which an event had a counter." },
	[FAMILY_STATUS] = { "tally_event_status", "gauge",
			    "1, with labels that say how far an event can be trusted." },
	[FAMILY_METRIC] = { "tally_metric", "gauge", "A figure worked out from the totals." },
	[FAMILY_ELAPSED] = { "tally_elapsed_seconds_total", "counter",
			     "Time that the totals cover." },
};

static const char *const status_names[] = {
	[TALLY_EXACT] = "exact",
	[TALLY_ESTIMATED] = "estimated",
	[TALLY_PARTIAL] = "partial",
	[TALLY_IMPLAUSIBLE] = "implausible",
	[TALLY_NOT_COUNTED] = "not counted",
	[TALLY_NOT_SUPPORTED] = "not supported",
	[TALLY_NOT_PERMITTED] = "not permitted",
};

struct exposition {
	const struct result *result;
	struct text *out;
	struct text labels, scratch;
	struct intern series; /* the label sets of this family so far */
	enum family family;
	bool has_heading;
};

static void add_label(struct exposition *exposition, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	text_truncate(&exposition->scratch, 0);
	escape_printable(&exposition->scratch, value);
	text_printf(&exposition->labels, "%s%s=\"", exposition->labels.length ? "," : "", key);
	for (const char *c = text_string(&exposition->scratch); *c; c++) {
		text_append_repeated(&exposition->labels, '\\', *c == '\\' || *c == '"');
		text_append_char(&exposition->labels, *c);
	}
	text_append_char(&exposition->labels, '"');
}

/* An event may be given twice, and a repeated series would cost the whole file. */
static void start_labels(struct exposition *exposition, const char *key, const char *name,
			 const struct bucket *bucket, size_t line)
{
	size_t known = exposition->series.keys.count, number = known;

	text_truncate(&exposition->labels, 0);
	add_label(exposition, key, name);
	add_label(exposition, aggregation_key(exposition->result->aggregation), bucket->name);
	add_label(exposition, "cgroup", exposition->result->lines.items[line].event->cgroup);
	exposition->out->failed |=
		error_discard(intern_add(&exposition->series, text_string(&exposition->labels),
					 exposition->labels.length, &number));
	if (number < known)
		text_printf(&exposition->labels, ",position=\"%zu\"", line + 1);
}

static void add_flag(struct exposition *exposition, const char *key, bool is_set)
{
	add_label(exposition, key, is_set ? "true" : NULL);
}

static void put_sample(struct exposition *exposition, double value)
{
	const char *name = families[exposition->family].name;

	if (!exposition->has_heading)
		text_printf(exposition->out, "# HELP %s %s\n# TYPE %s %s\n", name,
			    families[exposition->family].help, name,
			    families[exposition->family].type);
	exposition->has_heading = true;
	text_append_string(exposition->out, name);
	if (exposition->labels.length)
		text_printf(exposition->out, "{%s}", exposition->labels.bytes);
	text_append_char(exposition->out, ' ');
	json_put_real(&(struct json){ exposition->out }, NULL, value);
	if (exposition->out->length && exposition->out->bytes[exposition->out->length - 1] != '\n')
		text_append_char(exposition->out, '\n');
}

static void put_reading(struct exposition *exposition, const struct bucket *bucket, size_t index)
{
	const struct line *line = &exposition->result->lines.items[index];
	const struct tally_reading *reading = &bucket->readings[index];
	enum family of_value = line->event->snapshot ? FAMILY_LEVEL : FAMILY_COUNT;

	start_labels(exposition, "event", line->name, bucket, index);
	if (exposition->family == FAMILY_STATUS) {
		add_label(exposition, "status", status_names[reading->status]);
		add_flag(exposition, "emulated", reading->flags & TALLY_EMULATED);
		add_flag(exposition, "modelled", reading->flags & TALLY_MODELLED);
		add_flag(exposition, "user_only", reading->flags & TALLY_USER_ONLY);
		put_sample(exposition, 1);
	} else if (exposition->family == of_value && reading->status < TALLY_IMPLAUSIBLE) {
		add_label(exposition, "unit", reading->unit);
		add_flag(exposition, "modelled", reading->flags & TALLY_MODELLED);
		put_sample(exposition, reading->value);
	} else if (exposition->family == FAMILY_ENABLED && reading->status < TALLY_NOT_SUPPORTED) {
		put_sample(exposition, (double)reading->time_enabled / NS_PER_SECOND);
	} else if (exposition->family == FAMILY_RUNNING && reading->status < TALLY_NOT_SUPPORTED) {
		put_sample(exposition, (double)reading->time_running / NS_PER_SECOND);
	}
}

static void put_bucket(struct exposition *exposition, const struct bucket *bucket)
{
	if (exposition->family != FAMILY_METRIC) {
		for (size_t i = 0; i < exposition->result->lines.count; i++)
			if (bucket->readings[i].name)
				put_reading(exposition, bucket, i);
		return;
	}
	/* Prometheus works out rates itself. */
	array_for_each(figure, &bucket->figures) {
		if (figure->missing || figure->is_rate)
			continue;
		start_labels(exposition, "name", figure->name, bucket, figure->input);
		add_flag(exposition, "modelled", figure->modelled);
		put_sample(exposition, figure->value);
	}
}

void prometheus_format(const struct result *result, struct text *out)
{
	struct exposition exposition = { result, out };

	for (; exposition.family < FAMILY_ELAPSED; exposition.family++) {
		array_for_each(bucket, &result->buckets)
			put_bucket(&exposition, bucket);
		intern_free(&exposition.series);
		exposition.series = (struct intern){ 0 };
		exposition.has_heading = false;
	}
	text_truncate(&exposition.labels, 0);
	put_sample(&exposition, (double)result->elapsed_ns / NS_PER_SECOND);
	out->failed |= exposition.labels.failed || exposition.scratch.failed;
	text_free(&exposition.labels);
	text_free(&exposition.scratch);
}
