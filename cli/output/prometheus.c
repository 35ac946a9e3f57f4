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

struct writer {
	const struct result *result;
	struct text *out;
	struct text labels, scratch;
	struct intern series; /* the label sets of this family so far */
	enum family family;
	bool has_heading;
};

static void add_label(struct writer *writer, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	text_truncate(&writer->scratch, 0);
	escape_printable(&writer->scratch, value);
	text_printf(&writer->labels, "%s%s=\"", writer->labels.length ? "," : "", key);
	for (const char *c = text_string(&writer->scratch); *c; c++) {
		text_append_repeated(&writer->labels, '\\', *c == '\\' || *c == '"');
		text_append_char(&writer->labels, *c);
	}
	text_append_char(&writer->labels, '"');
}

/* An event may be given twice, and a repeated series would cost the whole file. */
static void start_labels(struct writer *writer, const char *key, const char *name,
			 const struct bucket *bucket, size_t line)
{
	size_t known = writer->series.keys.count, number = known;

	text_truncate(&writer->labels, 0);
	add_label(writer, key, name);
	add_label(writer, aggregation_key(writer->result->aggregation), bucket->name);
	add_label(writer, "cgroup", writer->result->lines.items[line].event->cgroup);
	writer->out->failed |= error_discard(intern_add(
		&writer->series, text_string(&writer->labels), writer->labels.length, &number));
	if (number < known)
		text_printf(&writer->labels, ",position=\"%zu\"", line + 1);
}

static void put_sample(struct writer *writer, double value)
{
	const char *name = families[writer->family].name;

	if (!writer->has_heading)
		text_printf(writer->out, "# HELP %s %s\n# TYPE %s %s\n", name,
			    families[writer->family].help, name, families[writer->family].type);
	writer->has_heading = true;
	text_append_string(writer->out, name);
	if (writer->labels.length)
		text_printf(writer->out, "{%s}", writer->labels.bytes);
	text_append_char(writer->out, ' ');
	json_put_real(&(struct json){ writer->out }, NULL, value);
	if (writer->out->length && writer->out->bytes[writer->out->length - 1] != '\n')
		text_append_char(writer->out, '\n');
}

static void put_reading(struct writer *writer, const struct bucket *bucket, size_t index)
{
	const struct line *line = &writer->result->lines.items[index];
	const struct tally_reading *reading = &bucket->readings[index];
	enum family of_value = line->event->snapshot ? FAMILY_LEVEL : FAMILY_COUNT;

	start_labels(writer, "event", line->name, bucket, index);
	if (writer->family == FAMILY_STATUS) {
		add_label(writer, "status", status_names[reading->status]);
		add_label(writer, "emulated", reading->flags & TALLY_EMULATED ? "true" : NULL);
		add_label(writer, "user_only", reading->flags & TALLY_USER_ONLY ? "true" : NULL);
		put_sample(writer, 1);
	} else if (writer->family == of_value && reading->status < TALLY_IMPLAUSIBLE) {
		add_label(writer, "unit", reading->unit);
		put_sample(writer, reading->value);
	} else if (writer->family == FAMILY_ENABLED && reading->status < TALLY_NOT_SUPPORTED) {
		put_sample(writer, (double)reading->time_enabled / NS_PER_SECOND);
	} else if (writer->family == FAMILY_RUNNING && reading->status < TALLY_NOT_SUPPORTED) {
		put_sample(writer, (double)reading->time_running / NS_PER_SECOND);
	}
}

static void put_bucket(struct writer *writer, const struct bucket *bucket)
{
	if (writer->family != FAMILY_METRIC) {
		for (size_t i = 0; i < writer->result->lines.count; i++)
			if (bucket->readings[i].name)
				put_reading(writer, bucket, i);
		return;
	}
	/* Prometheus works out rates itself. */
	array_for_each(figure, &bucket->figures) {
		if (figure->missing || figure->is_rate)
			continue;
		start_labels(writer, "name", figure->name, bucket, figure->input);
		put_sample(writer, figure->value);
	}
}

void prometheus_format(const struct result *result, struct text *out)
{
	struct writer writer = { result, out };

	for (; writer.family < FAMILY_ELAPSED; writer.family++) {
		array_for_each(bucket, &result->buckets)
			put_bucket(&writer, bucket);
		intern_free(&writer.series);
		writer.series = (struct intern){ 0 };
		writer.has_heading = false;
	}
	text_truncate(&writer.labels, 0);
	put_sample(&writer, (double)result->elapsed_ns / NS_PER_SECOND);
	out->failed |= writer.labels.failed || writer.scratch.failed;
	text_free(&writer.labels);
	text_free(&writer.scratch);
}
