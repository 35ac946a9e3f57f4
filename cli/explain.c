/* tally explain: how an event string is encoded and grouped. */
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "event/emulated.h"
#include "output/json.h"
#include "output/sink.h"

struct explain_options {
	struct context_options context;
	string_list specs;
	const char *output;
	bool json;
};

static const struct option_spec option_table[] = {
	OPT(LIST, 'e', "event", "EVENTS", struct explain_options, specs, NULL),
	OPT(FLAG, 'j', "json", NULL, struct explain_options, json, "print JSON"),
	OPT(TEXT, 'o', "output", "FILE", struct explain_options, output, "write to FILE"),
	OPTS_MACHINE(struct explain_options),
	OPTS_SOURCE(struct explain_options),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "explain",
	.usage = "[OPTION...] [--] EVENTS...",
	.description = "Show each event's encoding, field by field, and what was expanded or\n"
		       "regrouped, and why. Nothing is opened.",
	.examples = "tally explain cpu/event=0xc0,cmask=2/u\n"
		    "tally explain --machine alderlake.sysfs '{cycles,topdown-retiring}'",
	.options = option_table,
};

static const char *const reasons[] = {
	"expanded: this machine has several kinds of core, and each has a PMU of its own",
	"expanded: the name fits several PMUs, and each counts its own share",
	"expanded: the pattern matches this tracepoint",
	"split from its group: the kernel takes only one PMU in a group",
	"moved to the front: slots has to lead the topdown metrics",
	"moved under slots: a topdown metric is a share of slots, and is read with it",
	"added: the kernel counts topdown metrics only in a group that slots leads",
	"split from its group: slots has to lead a group, and the topdown metrics follow it",
};

static const char *const config_names[CONFIG_WORDS] = { "config", "config1", "config2", "config3" };

enum field_style {
	DECIMAL,
	HEX,
	YES_NO
};

struct field {
	const char *name;
	uint64_t value;
	enum field_style style;
};

enum {
	FIELD_LIMIT = 32
};

struct fields {
	struct field items[FIELD_LIMIT];
	size_t count;
};

static void add_field(struct fields *fields, const char *name, uint64_t value,
		      enum field_style style, bool even_zero)
{
	if (value || even_zero)
		fields->items[fields->count++] = (struct field){ name, value, style };
}

/* What the event sets, under the names of perf_event_attr. */
static void collect_fields(const struct tally_event *event, struct fields *fields)
{
	const struct perf_event_attr *attr = &event->attr.perf;
	bool is_breakpoint = attr->type == PERF_TYPE_BREAKPOINT;

	add_field(fields, "type", attr->type, DECIMAL, true);
	for (unsigned word = 0; word < CONFIG_WORDS; word++)
		if (!is_breakpoint || word == 0 || word == 3)
			add_field(fields, config_names[word], attr_config(&event->attr, word), HEX,
				  !word);
	if (is_breakpoint) {
		add_field(fields, "bp_type", attr->bp_type, DECIMAL, true);
		add_field(fields, "bp_addr", attr->bp_addr, HEX, true);
		add_field(fields, "bp_len", attr->bp_len, HEX, true);
	}
	add_field(fields, attr->freq ? "sample_freq" : "sample_period", attr->sample_period,
		  DECIMAL, false);
	add_field(fields, "branch_sample_type", attr->branch_sample_type, HEX, false);
	add_field(fields, "exclude_user", attr->exclude_user, YES_NO, false);
	add_field(fields, "exclude_kernel", attr->exclude_kernel, YES_NO, false);
	add_field(fields, "exclude_hv", attr->exclude_hv, YES_NO, false);
	add_field(fields, "exclude_idle", attr->exclude_idle, YES_NO, false);
	add_field(fields, "exclude_host", attr->exclude_host, YES_NO, event->guest_chosen);
	add_field(fields, "exclude_guest", attr->exclude_guest, YES_NO, event->guest_chosen);
	add_field(fields, "precise_ip", attr->precise_ip, DECIMAL, false);
	add_field(fields, "precise_max", event->precise_max, YES_NO, false);
	add_field(fields, "pinned", attr->pinned, YES_NO, false);
	add_field(fields, "exclusive", attr->exclusive, YES_NO, false);
	add_field(fields, "sample_read", event->sample_read, YES_NO, false);
	add_field(fields, "weak", event->weak, YES_NO, false);
	add_field(fields, "modelled", event_is_modelled(event), YES_NO, false);
	add_field(fields, "percore", event->percore, YES_NO, false);
}

/* The value of one of the PMU's format fields; a generic event's number has no fields. */
static uint64_t format_value(const struct tally_event *event, const struct pmu_format *format)
{
	if (event->attr.perf.type != event->pmu->type && format->word == 0)
		return 0;
	return pmu_format_extract(format, attr_config(&event->attr, format->word));
}

static void put_formats(struct json *json, const struct tally_event *event)
{
	json_begin_object(json, "fields");
	if (event->pmu)
		array_for_each(format, &event->pmu->formats)
			if (format_value(event, format))
				json_put_hex(json, format->name, format_value(event, format));
	json_end_object(json);
}

static void put_event(struct json *json, const struct tally_event *event)
{
	struct fields fields = { 0 };

	json_begin_object(json, NULL);
	json_put_string(json, "name", event->name);
	if (tally_event_pmu(event))
		json_put_string(json, "pmu", tally_event_pmu(event));
	json_put_unsigned(json, "leader", event->leader);
	if (event->group_name)
		json_put_string(json, "group", event->group_name);
	collect_fields(event, &fields);
	for (const struct field *field = fields.items; field < fields.items + fields.count;
	     field++) {
		if (field->style == YES_NO)
			json_put_bool(json, field->name, field->value);
		else
			(field->style == HEX ? json_put_hex : json_put_unsigned)(json, field->name,
										 field->value);
	}
	if (*event->unit)
		json_put_string(json, "unit", event->unit);
	if (event->scale != 1)
		json_put_real(json, "scale", event->scale);
	put_formats(json, event);
	json_begin_array(json, "why");
	for (size_t bit = 0; bit < COUNT_OF(reasons); bit++)
		if (event->changes >> bit & 1)
			json_put_string(json, NULL, reasons[bit]);
	json_end_array(json);
	json_end_object(json);
}

static void print_json(const struct tally_events *list, struct text *out)
{
	struct json json = { out };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "events");
	array_for_each(event, &list->events)
		put_event(&json, event);
	json_end_array(&json);
	json_begin_array(&json, "warnings");
	array_for_each(warning, &list->warnings)
		json_put_string(&json, NULL, *warning);
	json_end_array(&json);
	json_end_object(&json);
}

static void print_line(struct text *out, const char *key, const char *value)
{
	text_printf(out, "    %-19s ", key);
	escape_printable(out, value);
	text_append_char(out, '\n');
}

static void print_formats(const struct tally_event *event, const char *word, struct text *out)
{
	array_for_each(format, &event->pmu->formats) {
		if (strcmp(config_names[format->word], word) || !format_value(event, format))
			continue;

		size_t start = out->length;

		text_append_string(out, "      ");
		escape_printable(out, format->name);
		text_align_left(out, start, 23);
		text_printf(out, " %#" PRIx64 "  (bits %#" PRIx64 ")\n",
			    format_value(event, format), format->mask);
	}
}

static void print_field(const struct tally_event *event, const struct field *field,
			struct text *out)
{
	if (field->style == YES_NO)
		print_line(out, field->name, field->value ? "yes" : "no");
	else
		text_printf(out,
			    field->style == HEX ? "    %-19s 0x%" PRIx64 "\n"
						: "    %-19s %" PRIu64 "\n",
			    field->name, field->value);
	if (event->pmu)
		print_formats(event, field->name, out);
}

static void print_event(const struct tally_events *list, size_t index, struct text *out)
{
	const struct tally_event *event = &list->events.items[index];
	struct fields fields = { 0 };

	text_printf(out, "%s[%zu] ", index ? "\n" : "", index);
	escape_printable(out, event->label);
	text_append_char(out, '\n');
	print_line(out, "pmu",
		   tally_event_pmu(event) ? tally_event_pmu(event) : "none has this type");
	if (event->leader != index)
		text_printf(out, "    %-19s led by [%zu]\n", "group", event->leader);
	else if (events_group_end(list, index) > index + 1)
		text_printf(out, "    %-19s leads %zu more\n", "group",
			    events_group_end(list, index) - index - 1);
	if (event->group_name)
		print_line(out, "group name", event->group_name);
	collect_fields(event, &fields);
	for (size_t i = 0; i < fields.count; i++)
		print_field(event, &fields.items[i], out);
	if (event->scale != 1)
		text_printf(out, "    %-19s %g\n", "scale", event->scale);
	if (*event->unit)
		print_line(out, "unit", event->unit);
	for (size_t bit = 0; bit < COUNT_OF(reasons); bit++)
		if (event->changes >> bit & 1)
			text_printf(out, "    * %s\n", reasons[bit]);
}

static struct tally_error *parse_events(struct explain_options *options, struct tally_events **list)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;
	enum source_mode mode;

	TRY(context_source_mode(&options->context, &mode));
	TRY(context_open_machine(&options->context, &machine));
	TRY(events_new(machine, list));
	events_set_mode(*list, mode);
	TRY(add_event_strings(&options->specs, *list));
	TRY(events_regroup(*list));
	array_for_each(event, &(*list)->events)
		if (event->pmu)
			TRY(pmu_load_formats(event->pmu));
	return NULL;
}

static struct tally_error *explain(struct explain_options *options, int argc, char **argv)
{
	AUTO_EVENTS struct tally_events *list = NULL;
	AUTO_TEXT struct text out = { 0 };
	char **operands;

	TRY(options_parse(&syntax, options, argc, argv, &operands));
	for (; *operands; operands++)
		TRY(array_push(&options->specs, *operands));
	if (!options->specs.count)
		return error_with_remedy(error_input("explain needs an event string"),
					 "for example: tally explain cycles:u");
	TRY(parse_events(options, &list));
	note_event_warnings(list);
	if (options->json)
		print_json(list, &out);
	for (size_t i = 0; !options->json && i < list->events.count; i++)
		print_event(list, i, &out);
	return sink_write_whole(options->output, &out);
}

int explain_main(int argc, char **argv)
{
	struct explain_options options = { 0 };
	int status = report_error(explain(&options, argc, argv));

	array_free(&options.specs);
	return status;
}
