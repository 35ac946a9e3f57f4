/* The figures that perf 6.1 prints beside familiar events, and the rates beside the rest. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "event/emulated.h"
#include "metric/bind.h"

/*
 * Formulas name roles. `this` is the line itself, `clock` is in nanoseconds, and `running` is the
 * part of the clock that passed on the line's kind of core.
 */
struct rule {
	const char *role;
	const char *formula;
	const char *unit;
	unsigned decimals;
	bool is_percent;
};

#define CYCLES "cpu\\-cycles"
#define FRONT "stalled\\-cycles\\-frontend"
#define BACK "stalled\\-cycles\\-backend"
#define EITHER(first, second) first " if has_event(" first ") else " second

static const struct rule rules[] = {
	{ NULL, "1e9 * this / clock", "/sec", 3 },
	{ "clock", "this / 1e9 / duration_time", "CPUs utilized", 3 },
	{ "cpu-cycles", "this / running if has_event(clock) else clock", "GHz", 3 },
	{ "instructions", "this / " CYCLES, "insn per cycle", 2 },
	{ "instructions", "max(" EITHER(FRONT, BACK) ", " EITHER(BACK, FRONT) ") / this",
	  "stalled cycles per insn", 2 },
	{ "stalled-cycles-frontend", "this / " CYCLES, "frontend cycles idle", 2, true },
	{ "stalled-cycles-backend", "this / " CYCLES, "backend cycles idle", 2, true },
	{ "branch-misses", "this / branch\\-instructions", "of all branches", 2, true },
	{ "cache-misses", "this / cache\\-references", "of all cache refs", 3, true },
	{ "L1-dcache-load-misses", "this / L1\\-dcache\\-loads", "of all L1-dcache accesses", 2,
	  true },
	{ "L1-icache-load-misses", "this / L1\\-icache\\-loads", "of all L1-icache accesses", 2,
	  true },
	{ "LLC-load-misses", "this / LLC\\-loads", "of all LL-cache accesses", 2, true },
	{ "dTLB-load-misses", "this / dTLB\\-loads", "of all dTLB cache accesses", 2, true },
	{ "iTLB-load-misses", "this / iTLB\\-loads", "of all iTLB cache accesses", 2, true },
};

static const char *const cache_roles[][2] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache-loads", "L1-dcache-load-misses" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache-loads", "L1-icache-load-misses" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC-loads", "LLC-load-misses" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB-loads", "dTLB-load-misses" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB-loads", "iTLB-load-misses" },
};

/* In the order of their umasks. */
static const char *const topdown_roles[] = {
	"topdown-retiring",  "topdown-bad-spec",      "topdown-fe-bound",  "topdown-be-bound",
	"topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound",
};

struct deriver {
	struct sheet *sheet;
	struct formula *formulas;
	struct intern keys;    /* a role, and the setting in which it is played */
	ARRAY(size_t) line_of; /* the first line for each key */
	struct text key;
};

static const char *generic_role(uint32_t type, uint64_t config)
{
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (type == PERF_TYPE_HW_CACHE)
		return cache < COUNT_OF(cache_roles) && !operation && result < 2
			       ? cache_roles[cache][result]
			       : NULL;
	for (const struct generic_event *each = generic_events; each->name; each++)
		if (type == PERF_TYPE_HARDWARE && each->type == type && each->config == config)
			return each->name;
	return NULL;
}

/* What the event is to the rules, or NULL. */
static const char *role_of(const struct tally_event *event)
{
	uint64_t config = event->attr.perf.config;
	struct generic_event generic;

	if (event->source == SOURCE_SOFT)
		return emulated_generic((enum soft_event)config, &generic)
			       ? generic_role(generic.type, generic.config)
			       : NULL;
	if (event_is_clock(event))
		return "clock";
	if (!event->pmu || !event->pmu->is_core)
		return NULL;
	if (event_is_slots(event))
		return "slots";
	if (event_is_topdown_metric(event))
		return topdown_roles[config >> 8 & 7];
	if (!event->alias)
		return generic_role(event->attr.perf.type, config & PERF_HW_EVENT_MASK);
	/* Fields added to a named event make it another one. */
	if (event->named || strpbrk(event->label, "=,"))
		return NULL;
	if (generic_find(event->alias, ANY_CASE, &generic))
		return generic_role(generic.type, generic.config);
	return event->alias;
}

/* A clock serves every line of its cgroup; other events only those that count the same work. */
static struct tally_error *make_key(struct deriver *deriver, const char *role, size_t line,
				    bool in_group)
{
	const struct metric_input *input = &deriver->sheet->inputs[line];
	const struct perf_event_attr *attr = &input->event->attr.perf;

	text_truncate(&deriver->key, 0);
	text_printf(&deriver->key, "%s %zu", role, in_group ? input->event->group + 1 : 0);
	if (strcmp(role, "clock"))
		text_printf(&deriver->key, " %p %d%d%d%d%d%d", (void *)input->event->pmu,
			    input->merged, attr->exclude_user,
			    attr->exclude_kernel || input->event->source == SOURCE_SOFT,
			    attr->exclude_idle, attr->exclude_host,
			    input->event->guest_chosen && attr->exclude_guest);
	if (input->event->cgroup)
		text_printf(&deriver->key, " %s", input->event->cgroup);
	return text_check(&deriver->key);
}

static struct tally_error *index_lines(struct deriver *deriver)
{
	for (size_t line = 0; line < deriver->sheet->input_count; line++) {
		const char *role = role_of(deriver->sheet->inputs[line].event);
		size_t number;

		for (int in_group = 0; role && in_group < 2; in_group++) {
			TRY(make_key(deriver, role, line, in_group));
			TRY(intern_add(&deriver->keys, deriver->key.bytes, deriver->key.length,
				       &number));
			if (number == deriver->line_of.count)
				TRY(array_push(&deriver->line_of, line));
		}
	}
	return NULL;
}

/* A partner in the line's own group is best: the two were counted over the same stretch. */
static struct tally_error *add_source(struct deriver *deriver, const char *role, size_t name,
				      size_t line)
{
	struct sheet *sheet = deriver->sheet;
	const struct metric_input *input = &sheet->inputs[line];
	size_t number;

	if (!strcmp(role, "this"))
		return sheet_add_source(sheet, name, line, event_is_clock(input->event));
	if (!strcmp(role, "running") && !input->merged && pmu_is_hybrid(input->event->pmu))
		return sheet_add_time_of(sheet, name, line, 1);
	if (!strcmp(role, "running"))
		role = "clock";
	if (!strcmp(role, "duration_time"))
		return sheet_add_elapsed(sheet, name);
	for (int in_group = 1; in_group >= 0; in_group--) {
		TRY(make_key(deriver, role, line, in_group));
		if (intern_find(&deriver->keys, deriver->key.bytes, deriver->key.length, &number))
			return sheet_add_source(sheet, name, deriver->line_of.items[number],
						!strcmp(role, "clock"));
	}
	return NULL;
}

static struct tally_error *apply(struct deriver *deriver, const struct rule *rule,
				 struct formula *formula, size_t line)
{
	const struct metric_input *input = &deriver->sheet->inputs[line];
	char name[2 * PMU_NAME_LIMIT];
	struct sheet_cell cell = {
		.figure = { name, rule->unit, .input = line, .decimals = rule->decimals,
			    .is_percent = rule->is_percent, .is_rate = !rule->role },
		.formula = formula,
		.scale = rule->is_percent ? 100 : 1,
	};
	bool enough;

	if (!formula->nodes.count)
		TRY(formula_parse(rule->formula, 0, formula));
	for (size_t i = 0; i < formula->names.keys.count; i++)
		TRY(add_source(deriver, formula->names.keys.items[i].bytes, i, line));
	TRY(sheet_has_enough(deriver->sheet, formula, &enough));
	if (!enough) {
		sheet_drop_sources(deriver->sheet);
		return NULL;
	}
	if (!rule->role)
		snprintf(name, sizeof(name), "%s per second", input->event->name);
	else if (!strncmp(rule->unit, "of all", strlen("of all")))
		snprintf(name, sizeof(name), "%s %s", rule->role, rule->unit);
	else
		snprintf(name, sizeof(name), "%s", rule->unit);
	return sheet_add_cell(deriver->sheet, cell, input->merged ? NULL : input->event->pmu);
}

static struct tally_error *derive(struct deriver *deriver, size_t line)
{
	const struct tally_event *event = deriver->sheet->inputs[line].event;
	const char *role = role_of(event);
	size_t cells = deriver->sheet->cells.count;
	bool has_rule = false;

	/* The clock of a translated run says nothing of a model, so cycles give no GHz. */
	if (event_is_modelled(event) && event->attr.perf.config == SOFT_CYCLES)
		return NULL;
	for (size_t i = 1; role && i < COUNT_OF(rules); i++) {
		if (strcmp(rules[i].role, role))
			continue;
		has_rule = true;
		TRY(apply(deriver, &rules[i], &deriver->formulas[i], line));
	}
	for (size_t i = 0; role && i < TOPDOWN_SHARES; i++) {
		const struct topdown_share *share = &topdown_shares[i];
		struct rule rule = { role, share->metric.formula, share->label, 1, true };

		if (strcmp(share->event, role))
			continue;
		has_rule = true;
		TRY(apply(deriver, &rule, &deriver->formulas[COUNT_OF(rules) + i], line));
	}
	/* Emulated instructions seldom have cycles to pair with, and then get a rate. */
	if (event->source == SOURCE_SOFT)
		has_rule = deriver->sheet->cells.count > cells;
	if (has_rule || event->snapshot || event->source == SOURCE_TOOL || event_is_modelled(event))
		return NULL;
	return apply(deriver, &rules[0], &deriver->formulas[0], line);
}

static void deriver_free(struct deriver *deriver)
{
	intern_free(&deriver->keys);
	array_free(&deriver->line_of);
	text_free(&deriver->key);
}

struct tally_error *bind_derived(struct sheet *sheet, const struct metric_plan *plan,
				 struct formula formulas[DERIVED_FORMULAS])
{
	CLEANUP(deriver_free) struct deriver deriver = { sheet, formulas };

	_Static_assert(COUNT_OF(rules) + TOPDOWN_SHARES <= DERIVED_FORMULAS, "room for each rule");
	TRY(index_lines(&deriver));
	for (size_t line = 0; line < sheet->input_count; line++)
		if (!plan_added(plan, sheet->inputs[line].event))
			TRY(derive(&deriver, line));
	return NULL;
}
