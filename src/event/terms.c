#include "event/terms.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/nearest.h"

enum term_id {
	TERM_CONFIG, /* and the next three, by config word */
	TERM_CONFIG1,
	TERM_CONFIG2,
	TERM_CONFIG3,
	TERM_NAME,
	TERM_PERIOD,
	TERM_FREQ,
	TERM_BRANCH_TYPE,
	TERM_TIME,
	TERM_PERCORE,
	TERM_METRIC_ID,
	TERM_CALL_GRAPH, /* tracepoints take the terms from here on */
	TERM_STACK_SIZE,
	TERM_MAX_STACK,
	TERM_MAX_EVENTS,
	TERM_INHERIT,
	TERM_NO_INHERIT,
	TERM_OVERWRITE,
	TERM_NO_OVERWRITE,
	TERM_AUX_OUTPUT,
	TERM_AUX_SAMPLE_SIZE,
	TERM_COUNT,
};

enum {
	TAKES_WORD = 0
};

static const struct {
	const char *name;
	uint64_t largest; /* or TAKES_WORD */
} common_terms[TERM_COUNT] = {
	[TERM_CONFIG] = { "config", UINT64_MAX },
	[TERM_CONFIG1] = { "config1", UINT64_MAX },
	[TERM_CONFIG2] = { "config2", UINT64_MAX },
	[TERM_CONFIG3] = { "config3", UINT64_MAX },
	[TERM_NAME] = { "name", TAKES_WORD },
	[TERM_PERIOD] = { "period", UINT64_MAX },
	[TERM_FREQ] = { "freq", UINT64_MAX },
	[TERM_BRANCH_TYPE] = { "branch_type", TAKES_WORD },
	[TERM_TIME] = { "time", 1 },
	[TERM_PERCORE] = { "percore", 1 },
	[TERM_METRIC_ID] = { "metric-id", TAKES_WORD },
	[TERM_CALL_GRAPH] = { "call-graph", TAKES_WORD },
	[TERM_STACK_SIZE] = { "stack-size", UINT32_MAX },
	[TERM_MAX_STACK] = { "max-stack", UINT16_MAX },
	[TERM_MAX_EVENTS] = { "nr", UINT64_MAX },
	[TERM_INHERIT] = { "inherit", 1 },
	[TERM_NO_INHERIT] = { "no-inherit", 1 },
	[TERM_OVERWRITE] = { "overwrite", 1 },
	[TERM_NO_OVERWRITE] = { "no-overwrite", 1 },
	[TERM_AUX_OUTPUT] = { "aux-output", 1 },
	[TERM_AUX_SAMPLE_SIZE] = { "aux-sample-size", UINT32_MAX },
};

/* Indexed by the bit's number in branch_sample_type. */
static const char *const branch_filters[] = {
	"u",        "k",         "hv",        "any",      "any_call", "any_ret", "ind_call",
	"abort_tx", "in_tx",     "no_tx",     "cond",     "stack",    "ind_jmp", "call",
	"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
};

static enum term_id find_term(const struct term *term)
{
	enum term_id id = 0;

	while (id < TERM_COUNT && strcasecmp(term->name.text, common_terms[id].name))
		id++;
	return id;
}

bool term_is_common(const struct term *term)
{
	return find_term(term) < TERM_COUNT;
}

const char *common_term_name(size_t index)
{
	return index < TERM_COUNT ? common_terms[index].name : NULL;
}

bool term_suits_tracepoint(const struct term *term)
{
	return term_is_common(term) && find_term(term) >= TERM_CALL_GRAPH;
}

struct tally_error *term_needs_number(const struct term *term)
{
	return error_with_remedy(
		error_input("%s takes a number, not '%s'", term->name.text, term->value.text),
		"write it in decimal or as 0x..., in 64 bits at most");
}

static struct tally_error *add_branch_filter(const char *name, uint64_t *bits)
{
	struct nearest nearest = nearest_to(name);

	for (size_t bit = 0; bit < COUNT_OF(branch_filters); bit++) {
		if (!strcasecmp(name, branch_filters[bit])) {
			*bits |= UINT64_C(1) << bit;
			return NULL;
		}
		nearest_offer(&nearest, branch_filters[bit]);
	}
	return nearest_suggest(
		&nearest, error_input("unknown branch filter '%s'", name),
		"try any, any_call, any_ret, ind_call, call, cond, u, k or save_type");
}

struct tally_error *branch_filter_parse(const char *names, uint64_t *bits)
{
	AUTO_FREE char *copy = strdup(names);

	if (!copy)
		return error_no_memory();
	for (char *rest = copy; rest;)
		TRY(add_branch_filter(strsep(&rest, ","), bits));
	if (!(*bits & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*bits |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

static struct tally_error *set_branch_type(struct perf_event_attr *attr, const char *names)
{
	uint64_t bits = 0;

	if (strcasecmp(names, "no"))
		TRY(branch_filter_parse(names, &bits));
	attr->branch_sample_type = bits;
	return NULL;
}

static struct tally_error *set_call_graph(struct tally_event *event, const char *mode)
{
	static const char *const modes[] = { "fp", "dwarf", "lbr", "no" };

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		if (!strcasecmp(mode, modes[i])) {
			event->sampling.call_graph = modes[i];
			return NULL;
		}
	}
	return error_with_remedy(error_input("unknown call-graph mode '%s'", mode),
				 "the modes are fp, dwarf, lbr and no");
}

static struct tally_error *apply_word(struct tally_events *list, enum term_id id, const char *word,
				      struct tally_event *event)
{
	if (id == TERM_BRANCH_TYPE)
		return set_branch_type(&event->attr.perf, word);
	if (id == TERM_CALL_GRAPH)
		return set_call_graph(event, word);
	if (id != TERM_NAME || event->named)
		return NULL;
	event->named = true;
	event->name = event->label = arena_strdup(&list->arena, word);
	return event->name ? NULL : error_no_memory();
}

static enum choice choice_of(bool yes)
{
	return yes ? CHOICE_YES : CHOICE_NO;
}

static void apply_number(enum term_id id, uint64_t number, struct tally_event *event)
{
	struct perf_event_attr *attr = &event->attr.perf;

	switch (id) {
	case TERM_PERIOD:
	case TERM_FREQ:
		attr->sample_period = number;
		attr->freq = id == TERM_FREQ;
		break;
	case TERM_TIME:
		event->sampling.time = choice_of(number);
		break;
	case TERM_PERCORE:
		event->percore = number;
		break;
	case TERM_STACK_SIZE:
		event->sampling.stack_size = number;
		break;
	case TERM_MAX_STACK:
		attr->sample_max_stack = (uint16_t)number;
		break;
	case TERM_MAX_EVENTS:
		event->sampling.max_events = number;
		break;
	case TERM_INHERIT:
	case TERM_NO_INHERIT:
		event->inherit = choice_of(number == (id == TERM_INHERIT));
		break;
	case TERM_OVERWRITE:
	case TERM_NO_OVERWRITE:
		event->sampling.overwrite = choice_of(number == (id == TERM_OVERWRITE));
		break;
	case TERM_AUX_OUTPUT:
		attr->aux_output = number != 0;
		break;
	case TERM_AUX_SAMPLE_SIZE:
		attr->aux_sample_size = (uint32_t)number;
		break;
	default:
		attr_set_config(&event->attr, id - TERM_CONFIG, number);
	}
}

struct tally_error *term_apply_common(struct tally_events *list, const struct term *term,
				      struct tally_event *event)
{
	enum term_id id = find_term(term);
	uint64_t largest = id < TERM_COUNT ? common_terms[id].largest : TAKES_WORD;

	if (largest == TAKES_WORD) {
		if (term->value.text && !term->is_number)
			return apply_word(list, id, term->value.text, event);
		return error_with_remedy(error_input("%s takes a word", term->name.text),
					 "write %s=WORD, in quotes if it is a number",
					 term->name.text);
	}
	if (term->value.text && !term->is_number)
		return term_needs_number(term);
	if (term->number > largest)
		return error_with_remedy(
			error_input("the value of %s is too large", term->name.text),
			"the largest is %" PRIu64, largest);
	apply_number(id, term->number, event);
	return NULL;
}
