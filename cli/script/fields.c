#include "script/fields.h"

#include <stdio.h>
#include <strings.h>

#include "base/nearest.h"

enum {
	WHO_AND_WHEN = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
	WHERE = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO,
	MEMORY_ACCESS = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT,
};

static const struct field_spec {
	const char *name;
	enum field field;
	uint64_t needs;     /* any of these bits of sample_type */
	const char *remedy; /* NULL if the field is just left out without them */
} specs[] = {
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "record with --sample-cpu" },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, "record with timestamps" },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },
	{ "trace", FIELD_TRACE, PERF_SAMPLE_RAW },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "record with -d" },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "record with -d" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT,
	  "record with -W" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "record with perf mem" },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN },
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "srcline", FIELD_SRCLINE },
	{ "brstack", FIELD_BRSTACK, PERF_SAMPLE_BRANCH_STACK, "record with -b" },
	{ "brstacksym", FIELD_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK, "record with -b" },
	{ "brstackoff", FIELD_BRSTACKOFF, PERF_SAMPLE_BRANCH_STACK, "record with -b" },
};

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && !strncasecmp(text, word, length);
}

static struct tally_error *find_field(const char *name, size_t length, unsigned *field)
{
	char typed[NEAREST_NAME_LIMIT];

	snprintf(typed, sizeof(typed), "%.*s", (int)length, name);

	struct nearest nearest = nearest_to(typed);

	for (size_t i = 0; i < COUNT_OF(specs); i++) {
		*field = specs[i].field;
		if (is_word(name, length, specs[i].name))
			return NULL;
		nearest_offer(&nearest, specs[i].name);
	}
	return nearest_suggest(&nearest, error_input("-F has no field '%s'", typed),
			       "'tally script --help' lists the fields");
}

static struct tally_error *parse_list(const char *list, struct field_edit *edit)
{
	bool edits = *list == '+' || *list == '-';

	if (!edits)
		*edit = (struct field_edit){ .replaces_defaults = true };
	for (const char *item = list; *item;) {
		int sign = *item == '+' || *item == '-' ? *item++ : 0;
		size_t length = strcspn(item, ",");
		unsigned field = 0;

		if (!sign == edits)
			return error_with_remedy(
				error_input("-F '%s' mixes a list of fields with changes to it",
					    list),
				"put + or - before every field, or before none");
		TRY(find_field(item, length, &field));
		edit->added = sign == '-' ? edit->added & ~field : edit->added | field;
		edit->removed = sign == '-' ? edit->removed | field : edit->removed & ~field;
		item += length + (item[length] == ',');
	}
	return NULL;
}

struct tally_error *fields_parse(struct field_choice *choice, const char *text)
{
	static const char *const types[PERF_TYPE_MAX] = {
		"hw", "sw", "trace", "hw", "raw", "break"
	};
	const char *colon = strchr(text, ':');
	bool matched = false;

	if (!*text)
		return error_input("-F needs at least one field");
	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		if (colon && !is_word(text, (size_t)(colon - text), types[type]))
			continue;
		TRY(parse_list(colon ? colon + 1 : text, &choice->by_type[type]));
		matched = true;
	}
	if (matched)
		return NULL;
	return error_with_remedy(error_input("-F '%s' starts with no kind of event", text),
				 "the kinds are hw, sw, trace, raw and break");
}

static const struct field_edit *edit_for(const struct field_choice *choice,
					 const struct perf_event_attr *attr)
{
	return &choice->by_type[attr->type < PERF_TYPE_MAX ? attr->type : PERF_TYPE_HARDWARE];
}

static unsigned default_fields(const struct perf_event_attr *attr, bool with_chains)
{
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return WHO_AND_WHEN | FIELD_TRACE | (with_chains ? WHERE : 0);
	return WHO_AND_WHEN | FIELD_PERIOD | WHERE |
	       (attr->type == PERF_TYPE_RAW ? MEMORY_ACCESS : 0);
}

unsigned fields_for_event(const struct field_choice *choice, const struct perf_event_attr *attr,
			  bool with_chains)
{
	const struct field_edit *edit = edit_for(choice, attr);
	/* As in perf, any -F leaves a tracepoint's call chain out unless it asks for ip. */
	bool is_edited = edit->added || edit->removed;
	unsigned fields =
		edit->replaces_defaults ? 0 : default_fields(attr, with_chains && !is_edited);

	fields = (fields | edit->added) & ~edit->removed;
	for (size_t i = 0; i < COUNT_OF(specs); i++)
		if (specs[i].needs && !(specs[i].needs & attr->sample_type))
			fields &= ~specs[i].field;
	return attr->type == PERF_TYPE_TRACEPOINT ? fields : fields & ~FIELD_TRACE;
}

struct tally_error *fields_check(const struct field_choice *choice,
				 const struct perfdata_header *header)
{
	uint64_t recorded = 0;
	unsigned asked = 0;

	for (size_t i = 0; i < header->events.count; i++) {
		const struct perf_event_attr *attr = &header->events.items[i]->attr;

		recorded |= attr->sample_type;
		asked |= edit_for(choice, attr)->added;
	}
	for (size_t i = 0; i < COUNT_OF(specs); i++)
		if (asked & specs[i].field && specs[i].remedy && !(specs[i].needs & recorded))
			return error_with_remedy(
				error_input("the recording's samples have no '%s'", specs[i].name),
				"leave it out of -F, or %s", specs[i].remedy);
	return NULL;
}
