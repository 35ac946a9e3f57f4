#include "metric/expand.h"

#include <string.h>

enum {
	DEPTH_LIMIT = 2000
};

#define UNFINISHED SIZE_MAX

/* Each step leaves its result as the root of `out`. */
struct expansion {
	const struct expand_options *options;
	struct metric *top;
	struct formula *out;
	struct intern met;   /* the metrics met so far, by address */
	ARRAY(size_t) roots; /* where each of those is in `out` */
	unsigned depth;
	bool blamed; /* the error points into the innermost formula of the user's */
};

static struct tally_error *expand_node(struct expansion *state, struct metric *metric,
				       size_t index);

struct tally_error *metric_add_event(const struct metric *metric, const char *name,
				     struct tally_events *list)
{
	const struct pmu *only_core = list->only_core;

	if (metric->core)
		list->only_core = metric->core;

	struct tally_error *error = events_add(list, name + (*name == RAW_MARK));

	list->only_core = only_core;
	return error;
}

/* Sets *count to the number of events that the name expands to. */
static struct tally_error *try_event(const struct expansion *state, const char *name, size_t *count)
{
	struct tally_events *list = state->options->list;
	size_t before = list->events.count, origins = list->origin_count;

	*count = 0;
	TRY(metric_add_event(state->top, name, list));
	*count = list->events.count - before;
	list->events.count = before;
	if (list->origin_count > origins + 1 && strchr(name, ','))
		return error_input("'%s' is a list, not one event", name);
	return NULL;
}

static struct tally_error *add_number(struct expansion *state, struct quantity value)
{
	return formula_add(state->out, (struct formula_node){ OP_NUMBER, .value = value });
}

static struct tally_error *add_event(struct expansion *state, const char *name, bool raw)
{
	struct formula_node event = { OP_NAME };
	AUTO_TEXT struct text key = { 0 };

	text_append_repeated(&key, RAW_MARK, raw);
	text_append_string(&key, name);
	TRY(text_check(&key));
	TRY(intern_add(&state->out->names, key.bytes, key.length, &event.name));
	return formula_add(state->out, event);
}

static struct tally_error *expand_metric(struct expansion *state, struct metric *metric)
{
	uintptr_t address = (uintptr_t)metric;
	size_t number;

	TRY(intern_add(&state->met, &address, sizeof(address), &number));
	if (number < state->roots.count) {
		state->out->root = state->roots.items[number];
		if (state->out->root != UNFINISHED)
			return NULL;
		return error_with_remedy(
			error_input("'%s' is defined in terms of itself", metric->definition.name),
			"a metric needs another name than the events and metrics that it uses");
	}
	TRY(array_push(&state->roots, UNFINISHED));
	TRY(metric_parse(metric));
	TRY(expand_node(state, metric, metric->formula.root));
	state->roots.items[number] = state->out->root;
	return NULL;
}

static struct tally_error *find_metric(const struct expansion *state, const char *name,
				       enum metric_origin origin, struct metric **found)
{
	TRY(catalog_load(state->options->catalog, origin));
	*found = catalog_find(state->options->catalog, name, origin, state->top->core);
	return NULL;
}

/* A user's formula tries events before other people's metrics, whose tables are slow to load. */
static struct tally_error *expand_name(struct expansion *state, const struct metric *metric,
				       const char *name)
{
	static const enum metric_origin others[] = { METRIC_VENDOR, METRIC_BUILTIN,
						     METRIC_TOPDOWN };
	struct metric *used = NULL;
	size_t count;

	if (metric->origin == METRIC_USER || metric->origin == METRIC_VENDOR)
		TRY(find_metric(state, name, metric->origin, &used));
	if (used)
		return expand_metric(state, used);

	AUTO_ERROR struct tally_error *unknown = try_event(state, name, &count);

	if (!unknown)
		return add_event(state, name, metric->origin == METRIC_VENDOR);
	for (size_t i = 0; i < COUNT_OF(others) && !used && metric->origin == METRIC_USER; i++)
		TRY(find_metric(state, name, others[i], &used));
	return used ? expand_metric(state, used) : TAKE(unknown);
}

static struct tally_error *ask_machine(const struct expansion *state, enum formula_op op,
				       const char *name, struct quantity *value)
{
	const char *cpuid;
	size_t count;

	if (op == OP_LITERAL)
		return literal_value(&state->options->literals, name, value);
	if (op == OP_MATCHES_CPUID) {
		TRY(machine_cpuid(state->options->literals.machine, &cpuid));
		value->number = cpuid_matches(cpuid, name);
		return NULL;
	}

	struct tally_error *error = try_event(state, name, &count);

	value->number = op == OP_HAS_EVENT ? count > 0 : (double)count;
	if (error && op == OP_HAS_EVENT && tally_error_get_kind(error) != TALLY_ERROR_NO_MEMORY)
		tally_error_free(TAKE(error));
	return error;
}

static struct tally_error *blame_name(struct expansion *state, const struct metric *metric,
				      const struct formula_node *node, struct tally_error *error)
{
	const char *source = metric->definition.formula, *name = source + node->offset;

	if (metric->origin != METRIC_USER || state->blamed)
		return error;
	state->blamed = true;
	if (name[node->length] == '-' || name[-1] == '-')
		error = error_with_remedy(error, "a '-' in a name needs a backslash, as in "
						 "page\\-faults; quote it from the shell");
	return error_at(error, source, node->offset, node->length);
}

static struct tally_error *expand_leaf(struct expansion *state, const struct metric *metric,
				       const struct formula_node *node)
{
	const char *written = metric->formula.names.keys.items[node->name].bytes;
	AUTO_TEXT struct text name = { 0 };
	struct quantity value = { 0 };

	for (const char *c = written; *c; c++) {
		if (*c == '?' && metric->origin == METRIC_VENDOR)
			text_append_decimal(&name, state->options->parameter);
		else
			text_append_char(&name, *c);
	}
	TRY(text_check(&name));
	if (node->op == OP_NAME)
		return expand_name(state, metric, text_string(&name));
	TRY(ask_machine(state, node->op, text_string(&name), &value));
	return add_number(state, value);
}

static struct tally_error *expand_operator(struct expansion *state, struct metric *metric,
					   const struct formula_node *node)
{
	struct formula_node copy = { node->op };
	bool constant = true;

	for (unsigned i = 0; i < formula_operand_count(node->op); i++) {
		TRY(expand_node(state, metric, node->operands[i]));
		copy.operands[i] = state->out->root;

		const struct formula_node *operand = &state->out->nodes.items[copy.operands[i]];

		constant &= operand->op == OP_NUMBER;
		if (node->op == OP_IF && constant && operand->value.missing)
			return NULL;
		if (node->op == OP_IF && constant)
			return expand_node(state, metric,
					   node->operands[operand->value.number != 0 ? 1 : 2]);
	}
	return constant ? add_number(state, formula_apply(state->out, &copy))
			: formula_add(state->out, copy);
}

static struct tally_error *expand_node(struct expansion *state, struct metric *metric, size_t index)
{
	const struct formula_node *node = &metric->formula.nodes.items[index];
	struct tally_error *error;

	if (node->op == OP_NUMBER)
		return add_number(state, node->value);
	if (++state->depth > DEPTH_LIMIT)
		return error_with_remedy(
			error_input("more than %d operators depend on one another", DEPTH_LIMIT),
			"bracket the parts of a long sum");
	if (formula_operand_count(node->op))
		TRY(expand_operator(state, metric, node));
	else if ((error = expand_leaf(state, metric, node)))
		return blame_name(state, metric, node, error);
	state->depth--;
	return NULL;
}

static void expansion_free(struct expansion *state)
{
	intern_free(&state->met);
	array_free(&state->roots);
}

struct tally_error *metric_expand(const struct expand_options *options, struct metric *metric,
				  struct formula *expanded)
{
	CLEANUP(expansion_free) struct expansion state = { options, metric, expanded };
	struct tally_error *error = expand_metric(&state, metric);

	return error ? error_with_context(error, "metric '%s'", metric->definition.name) : NULL;
}
