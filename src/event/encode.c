#include "event/encode.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "event/emulated.h"
#include "event/suggest.h"
#include "event/terms.h"
#include "machine/vendor/vendor.h"

/* A format field, and the value that a term gives it. */
struct setting {
	const struct pmu_format *format;
	const struct term *term;
};

struct event_encoder {
	const struct written *written;
	struct tally_event *event;
	const struct token *event_name; /* where the user named an event, if they did */
	const struct pmu_alias *alias;
	bool is_generic;
	struct generic_event generic;
	struct syntax alias_tree;
	ARRAY(struct term) common;      /* the user's, in order */
	ARRAY(struct setting) settings; /* the user's, then the alias's */
};

static void encoder_free(struct event_encoder *encoder)
{
	syntax_free(&encoder->alias_tree);
	array_free(&encoder->common);
	array_free(&encoder->settings);
}

static struct tally_error *blame_term(const struct written *written, const struct term *term,
				      struct tally_error *error)
{
	struct token whole = term->name;

	if (term->value.text)
		whole.length = term->value.offset + term->value.length - whole.offset;
	return error ? syntax_blame(written->tree, &whole, error) : NULL;
}

static const struct term *written_term(const struct written *written, size_t index)
{
	return &written->tree->terms.items[written->syntax->first_term + index];
}

struct tally_event written_blank(const struct written *written, struct pmu *pmu)
{
	return (struct tally_event){
		.attr.perf = { .size = sizeof(struct perf_event_attr),
			       .type = pmu ? pmu->type : 0 },
		.source = pmu && pmu->type == SOFT_PMU_TYPE ? SOURCE_SOFT : SOURCE_KERNEL,
		.pmu = pmu,
		.label = written->label,
		.name = written->label,
		.unit = "",
		.scale = 1,
	};
}

void encode_generic(const struct generic_event *generic, struct tally_event *event)
{
	event->source = generic->source;
	event->attr.perf.type = generic->type;
	event->attr.perf.config = generic->config;
	if (generic_is_hardware(generic))
		event->attr.perf.config |= pmu_generic_bits(event->pmu);
}

struct tally_error *encode_common_terms(const struct written *written, struct tally_event *event)
{
	bool is_tracepoint =
		written->syntax->kind == HEAD_PAIR && event->attr.perf.type == PERF_TYPE_TRACEPOINT;

	for (size_t i = 0; i < written->syntax->term_count; i++) {
		const struct term *term = written_term(written, i);

		if (is_tracepoint ? !term_suits_tracepoint(term) : !term_is_common(term))
			return blame_term(written, term, suggest_common_term(term, is_tracepoint));
		TRY(blame_term(written, term, term_apply_common(written->list, term, event)));
	}
	return NULL;
}

static struct tally_error *check_value(const struct pmu_format *format, const struct term *term)
{
	uint64_t largest = pmu_format_largest(format);

	if (!term->value.text && largest > 1)
		return error_with_remedy(error_input("%s needs a value", format->name),
					 "write %s=N, up to %#" PRIx64, format->name, largest);
	if (term->value.text && !term->is_number)
		return term_needs_number(term);
	if (term->number > largest)
		return error_with_remedy(
			error_input("%s does not fit in the %d bits of %s", term->value.text,
				    __builtin_popcountll(largest), format->name),
			"the largest is %" PRIu64 " (%#" PRIx64 ")", largest, largest);
	return NULL;
}

/* soft/cpu-cycles/ is soft/cycles/. */
static const struct pmu_alias *find_soft_spelling(const struct pmu *soft, const char *name)
{
	struct generic_event generic;
	enum soft_event event;

	if (!generic_find(name, ANY_CASE, &generic) ||
	    !emulated_find(generic.type, generic.config, &event))
		return NULL;
	return &soft->aliases.items[event];
}

/* Looks `name` up as an event of the PMU; *found says whether it is one. */
static struct tally_error *find_event(struct event_encoder *encoder, const char *name, bool *found)
{
	struct pmu *pmu = encoder->event->pmu;

	TRY(pmu_find_alias(pmu, name, &encoder->alias));
	encoder->is_generic = !encoder->alias && pmu->is_core &&
			      generic_find(name, ANY_CASE, &encoder->generic) &&
			      generic_is_hardware(&encoder->generic);
	if (!encoder->alias && pmu->type == SOFT_PMU_TYPE)
		encoder->alias = find_soft_spelling(pmu, name);
	else if (!encoder->alias && !encoder->is_generic)
		TRY(vendor_find_alias(pmu, name, &encoder->alias));
	*found = encoder->alias || encoder->is_generic;
	return NULL;
}

static struct tally_error *take_event_name(struct event_encoder *encoder, const struct token *name)
{
	const struct token *earlier = encoder->event_name;
	bool found;

	TRY(find_event(encoder, name->text, &found));
	if (!found)
		return suggest_pmu_term(encoder->event->pmu, name->text);
	if (earlier)
		return error_with_remedy(
			error_input("'%s' and '%s' are both events", earlier->text, name->text),
			"write each between slashes of its own");
	encoder->event_name = name;
	return NULL;
}

/* Sorts one of the user's terms into a common term, a field's value or an event's name. */
static struct tally_error *classify(struct event_encoder *encoder, const struct term *term)
{
	struct pmu *pmu = encoder->event->pmu;
	struct term raw = { .name = term->name, .value = term->name, .is_number = true };
	const struct pmu_format *format;

	if (term_is_common(term))
		return array_push(&encoder->common, *term);
	if (!strcasecmp(term->name.text, "event") && term->value.text && !term->is_number &&
	    !strchr("0123456789?-", term->value.text[0]))
		return take_event_name(encoder, &term->value);
	TRY(pmu_find_format(pmu, term->name.text, &format));
	if (format) {
		TRY(check_value(format, term));
		return array_push(&encoder->settings, (struct setting){ format, term });
	}
	if (term->value.text && !(term->is_number && term->number == 1))
		return suggest_pmu_term(pmu, term->name.text);
	if (!parse_raw_code(term->name.text, true, &raw.number) ||
	    pmu_has_alias(pmu, term->name.text))
		return take_event_name(encoder, &term->name);
	raw.name.text = "config";
	return array_push(&encoder->common, raw);
}

/* A generic event's number has no fields, so cycles with cmask=1 needs the PMU's own encoding. */
static struct tally_error *resolve_generic(struct event_encoder *encoder)
{
	bool sets_config = false;

	array_for_each(setting, &encoder->settings)
		sets_config |= setting->format->word == 0;
	if (!sets_config) {
		encode_generic(&encoder->generic, encoder->event);
		return NULL;
	}
	if (encoder->generic.name)
		TRY(pmu_find_alias(encoder->event->pmu, encoder->generic.name, &encoder->alias));
	if (encoder->alias)
		return NULL;
	return error_with_remedy(error_input("'%s' is a generic event, and has no fields to set",
					     encoder->event_name->text),
				 "give the PMU's own code for it, as event=...");
}

static bool is_parameter(const struct term *term)
{
	return term->value.text && !strcmp(term->value.text, "?");
}

static bool user_gave(const struct event_encoder *encoder, const struct term *parameter)
{
	array_for_each(setting, &encoder->settings)
		if (!strcasecmp(setting->format->name, parameter->name.text))
			return true;
	return false;
}

static struct tally_error *check_parameters(const struct event_encoder *encoder)
{
	AUTO_TEXT struct text names = { 0 }, example = { 0 };

	array_for_each(term, &encoder->alias_tree.terms) {
		if (!is_parameter(term) || user_gave(encoder, term))
			continue;
		text_printf(&names, "%s%s", names.length ? ", " : "", term->name.text);
		text_printf(&example, ",%s=N", term->name.text);
	}
	TRY(text_check(&names));
	if (!names.length)
		return NULL;
	return error_with_remedy(
		error_input("'%s' needs a value for %s", encoder->alias->name, names.bytes),
		"write %s/%s%s/", encoder->event->pmu->name, encoder->alias->name,
		text_string(&example));
}

static struct tally_error *apply_alias_term(struct event_encoder *encoder, const struct term *term)
{
	const struct pmu_format *format;

	if (term_is_common(term))
		return term_apply_common(encoder->written->list, term, encoder->event);
	TRY(pmu_find_format(encoder->event->pmu, term->name.text, &format));
	if (!format)
		return error_input("%s has no field '%s'", encoder->event->pmu->name,
				   term->name.text);
	TRY(check_value(format, term));
	return array_push(&encoder->settings, (struct setting){ format, term });
}

static struct tally_error *apply_alias(struct event_encoder *encoder)
{
	const struct pmu_alias *alias = encoder->alias;
	struct tally_event *event = encoder->event;
	struct tally_error *error = syntax_parse_terms(alias->terms, &encoder->alias_tree);

	if (!error)
		TRY(check_parameters(encoder));
	array_for_each(term, &encoder->alias_tree.terms)
		if (!error && !is_parameter(term))
			error = apply_alias_term(encoder, term);
	if (error)
		return error_with_context(error, "'%s' is defined as '%s'", alias->name,
					  alias->terms);
	event->alias = alias->name;
	event->unit = alias->unit;
	event->scale = alias->scale;
	event->snapshot = alias->snapshot;
	return NULL;
}

static struct tally_error *apply_event_name(struct event_encoder *encoder)
{
	if (encoder->is_generic)
		TRY(resolve_generic(encoder));
	return encoder->alias ? apply_alias(encoder) : NULL;
}

/* As in perf, fields are ORed in. The first `typed` settings are the user's. */
static struct tally_error *apply_settings(struct event_encoder *encoder, size_t typed)
{
	union event_attr *attr = &encoder->event->attr;

	array_for_each(setting, &encoder->settings) {
		unsigned word = setting->format->word;
		uint64_t bits = pmu_format_deposit(setting->format, setting->term->number);

		attr_set_config(attr, word, attr_config(attr, word) | bits);
	}
	for (size_t i = 0; i < typed; i++) {
		const struct pmu_format *format = encoder->settings.items[i].format;
		uint64_t wanted = encoder->settings.items[i].term->number;
		uint64_t got = pmu_format_extract(format, attr_config(attr, format->word));

		if (got != wanted)
			TRY(events_warn(encoder->written->list,
					"%.200s: %s=%" PRIu64 " becomes %" PRIu64 " (%#" PRIx64
					"): as in perf, it is ORed with bits that are already set;"
					" to get the value you typed, spell out all the fields",
					encoder->written->label, format->name, wanted, got, got));
	}
	return NULL;
}

struct tally_error *encode_pmu_terms(const struct written *written, const struct pmu_alias *alias,
				     struct tally_event *event)
{
	CLEANUP(encoder_free) struct event_encoder encoder = { written, event, .alias = alias };

	if (alias)
		encoder.event_name = &written->syntax->first;
	for (size_t i = 0; i < written->syntax->term_count; i++) {
		const struct term *term = written_term(written, i);

		TRY(blame_term(written, term, classify(&encoder, term)));
	}

	size_t typed = encoder.settings.count;
	struct tally_error *error = apply_event_name(&encoder);

	if (error)
		return syntax_blame(written->tree, encoder.event_name, error);
	array_for_each(term, &encoder.common)
		TRY(blame_term(written, term, term_apply_common(written->list, term, event)));
	return apply_settings(&encoder, typed);
}
