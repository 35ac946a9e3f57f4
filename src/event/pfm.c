#include "event/pfm.h"

#include <string.h>
#include <strings.h>

#include "machine/vendor/libpfm.h"

#define SPACE " \t\r\n"

struct pfm_parser {
	struct tally_events *list;
	libpfm_model_list models;
	const char *text, *at;
	bool in_group;
};

static struct tally_error *blame(const struct pfm_parser *parser, size_t length,
				 struct tally_error *error)
{
	return error_at(error, parser->text, (size_t)(parser->at - parser->text), MAX(length, 1));
}

static bool accept(struct pfm_parser *parser, char symbol)
{
	parser->at += strspn(parser->at, SPACE);
	if (*parser->at != symbol)
		return false;
	parser->at += 1 + strspn(parser->at + 1, SPACE);
	return true;
}

static struct tally_error *append(struct pfm_parser *parser, const char *label,
				  const struct libpfm_encoding *encoding)
{
	struct tally_events *list = parser->list;
	const struct perf_event_attr *attr = &encoding->attr;
	struct tally_event event = {
		.attr.perf = *attr,
		.pmu = encoding->pmu,
		.label = label,
		.name = label,
		.unit = "",
		.scale = 1,
		.origin = list->origin_count,
		.group = parser->in_group ? list->group_count : list->group_count++,
		.privilege_chosen = attr->exclude_user || attr->exclude_kernel,
		.guest_chosen = attr->exclude_host || !attr->exclude_guest,
	};

	if (event.pmu)
		event.attr.perf.type = event.pmu->type;
	else if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		event.pmu = list->machine->pmus.items[0];
	else
		event.pmu = machine_pmu_by_type(list->machine, attr->type);
	/* libpfm4 sets these unasked, and several PMUs refuse them. */
	event.attr.perf.exclude_hv &= event.privilege_chosen;
	event.attr.perf.exclude_guest &= event.guest_chosen;
	if (event_is_clock(&event)) {
		event.unit = "msec";
		event.scale = 1e-6;
	}
	return events_append(list, &event);
}

static bool names_model(const char *label, const char *model)
{
	return !strncasecmp(label, model, strlen(model)) &&
	       !strncmp(label + strlen(model), "::", 2);
}

/* Goes by the machine's own models, because libpfm4 would encode for any that it is told. */
static struct tally_error *add_event(struct pfm_parser *parser, const char *label)
{
	static const struct libpfm_model generic[] = { { "perf" }, { "perf_raw" } };
	const char *separator = strstr(label, "::"), *refusal = NULL;
	size_t before = parser->list->events.count, count = parser->models.count;

	for (size_t i = 0; i < count + COUNT_OF(generic); i++) {
		const struct libpfm_model *model =
			i < count ? &parser->models.items[i] : &generic[i - count];
		struct libpfm_encoding encoding;

		if (i >= count && parser->list->events.count > before)
			break;
		if (separator && !names_model(label, model->name))
			continue;
		TRY(libpfm_encode(parser->list->machine, model, separator ? separator + 2 : label,
				  &encoding));
		if (!encoding.refusal)
			TRY(append(parser, label, &encoding));
		else if (!refusal)
			refusal = encoding.refusal;
	}
	parser->list->origin_count++;
	if (parser->list->events.count > before)
		return NULL;
	return error_with_remedy(error_input("libpfm4 does not take '%.200s': %s", label,
					     refusal ? refusal : "this machine has no such PMU"),
				 "'tally list' shows the events; write them as EVENT:UMASK");
}

static struct tally_error *parse_event(struct pfm_parser *parser)
{
	size_t length = strcspn(parser->at, SPACE ",{}");

	if (!length)
		return blame(parser, 1, error_input("expected an event's name"));

	const char *label = arena_strndup(&parser->list->arena, parser->at, length);
	struct tally_error *error = label ? add_event(parser, label) : error_no_memory();

	if (error)
		return blame(parser, length, error);
	parser->at += length;
	return NULL;
}

static struct tally_error *parse_list(struct pfm_parser *parser)
{
	do {
		if (!parser->in_group)
			parser->in_group = accept(parser, '{');
		TRY(parse_event(parser));
		if (parser->in_group && accept(parser, '}')) {
			parser->in_group = false;
			parser->list->group_count++;
		}
	} while (accept(parser, ','));
	if (!parser->in_group && !*parser->at)
		return NULL;
	return blame(parser, 1,
		     error_input("expected %s", parser->in_group ? "',' or '}'" : "a comma"));
}

struct tally_error *events_add_pfm(struct tally_events *list, const char *text)
{
	struct pfm_parser parser = { list, .text = text, .at = text };
	size_t before = list->events.count;

	if (strnlen(text, EVENT_TEXT_LIMIT + 1) > EVENT_TEXT_LIMIT)
		return error_input("the event string is longer than the limit of %d bytes",
				   EVENT_TEXT_LIMIT);

	struct tally_error *error = libpfm_models(list->machine, &parser.models);

	if (!error)
		error = parse_list(&parser);
	if (error)
		list->events.count = before;
	array_free(&parser.models);
	return error;
}
