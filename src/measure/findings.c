#include "measure/findings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "event/geometry.h"
#include "measure/region_findings.h"

#define SAVE_AGAIN "save the baseline again, as and where it is to be checked"

static const char *origin_of(const struct gauge *gauge)
{
	static const char *const phrases[] = {
		[SOURCE_OF_KERNEL] = "from the kernel",
		[SOURCE_OF_HARDWARE] = "from a hardware counter",
		[SOURCE_OF_SOFT] = "from the software PMU",
	};

	return gauge->modelled ? "modelled by the software PMU" : phrases[gauge->source];
}

static struct tally_error *check_source(const struct gauge *saved, const struct gauge *gauge)
{
	const char *remedy = SAVE_AGAIN "; --soft counts alike with and without a PMU";

	if (saved->source == gauge->source && saved->modelled == gauge->modelled)
		return NULL;
	if (saved->source == SOURCE_OF_SOFT && gauge->source != SOURCE_OF_SOFT)
		remedy = "give --soft";
	else if (saved->source == SOURCE_OF_HARDWARE && gauge->modelled)
		remedy = "leave out --soft, or save the baseline again with it";
	return error_with_remedy(
		error_input(
			"cannot compare '%s': the baseline's count is %s, and this one would be %s",
			gauge->name, origin_of(saved), origin_of(gauge)),
		"%s", remedy);
}

static struct tally_error *check_model(const struct model_setup *saved,
				       const struct model_setup *now, const char *event)
{
	AUTO_TEXT struct text options = { 0 };

	if (saved->version != now->version)
		return error_with_remedy(
			error_input("cannot compare '%s': the baseline is from version %u of the "
				    "model, and this is version %u",
				    event, saved->version, now->version),
			SAVE_AGAIN);
	cache_options_format(saved, now, &options);
	TRY(text_check(&options));
	if (!options.length)
		return NULL;
	return error_with_remedy(error_input("cannot compare '%s': the baseline was modelled with "
					     "another cache geometry",
					     event),
				 "give%s, or save the baseline again", options.bytes);
}

static struct tally_error *check_gauge(const struct baseline *before, const struct baseline *now,
				       const struct gauge *gauge)
{
	const struct gauge_count *saved = baseline_find(before, gauge->name);

	if (!saved)
		return error_with_remedy(error_input("the baseline has no event '%s'", gauge->name),
					 "leave out -e to check those it has, such as '%s'",
					 before->events.items[0].gauge.name);
	if (strcmp(before->architecture, now->architecture))
		return error_with_remedy(
			error_input("cannot compare: the baseline is from %s, and this is %s",
				    before->architecture, now->architecture),
			SAVE_AGAIN);
	TRY(check_source(&saved->gauge, gauge));
	if (gauge->modelled)
		return check_model(&before->model, &now->model, gauge->name);
	if (gauge->source == SOURCE_OF_HARDWARE && strcmp(before->cpu, now->cpu))
		return error_with_remedy(
			error_input(
				"cannot compare '%s': the baseline's hardware count is from the "
				"CPU '%s', and this is '%s'",
				gauge->name, before->cpu, now->cpu),
			SAVE_AGAIN ", or use --soft for both");
	return NULL;
}

struct tally_error *findings_check_comparable(const struct baseline *before,
					      const struct baseline *now, const struct trial *trial)
{
	for (size_t i = 0; i < trial->gauges.count; i++)
		TRY(check_gauge(before, now, &trial->gauges.items[i]));
	return NULL;
}

/* Only a run shows this, since a refused counter may fall back on user space. */
static struct tally_error *check_privilege(const struct gauge *before, const struct gauge *now)
{
	if (before->user_only == now->user_only)
		return NULL;
	return error_with_remedy(
		error_input("cannot compare '%s': the baseline's count %s the kernel's share, and "
			    "this one does not",
			    now->name, before->user_only ? "leaves out" : "includes"),
		"add :u to the event, and " SAVE_AGAIN);
}

void finding_judge(struct event_finding *finding)
{
	uint64_t before = finding->before, now = finding->now->count;
	double distance = (double)(MAX(before, now) - MIN(before, now));

	finding->change = !distance ? 0 : !before ? INFINITY : distance / (double)before;
	/* The margin lets exactly 0.7% pass a tolerance of 0.7%, which binary cannot hold. */
	if (finding->change <= finding->tolerance * (1 + 1e-15))
		finding->outcome = OUTCOME_WITHIN;
	else
		finding->outcome = now > before ? OUTCOME_REGRESSED : OUTCOME_IMPROVED;
	if (now < before)
		finding->change = -finding->change;
	if (finding->outcome == OUTCOME_REGRESSED && finding->excused &&
	    distance - (double)finding->excused <= (double)before * finding->tolerance)
		finding->outcome = OUTCOME_WITHIN;
	else
		finding->excused = 0;
}

struct tally_error *findings_note(struct findings *findings, const char *note)
{
	return note ? array_push(&findings->notes, note) : error_no_memory();
}

static struct tally_error *note_layout(struct findings *findings, const char *before,
				       const char *now)
{
	if (!before && now && (findings->regressed || findings->improved))
		return findings_note(findings,
				     "The baseline names no address layout, so it is of the "
				     "first release, which had other addresses. That can "
				     "change a count: save it again from the same program.");
	if (!before || !now || !strcasecmp(before, now))
		return NULL;

	bool is_aslr = !strcasecmp(before, "random") || !strcmp(now, "random");

	return findings_note(
		findings,
		arena_printf(&findings->strings,
			     "The address layout is %s and the baseline's was %s, which "
			     "can change a count%s.",
			     now, before, is_aslr ? "; give --aslr both times or neither" : ""));
}

/* Under a CPU model, only the events of the native run can tell one host from another. */
static struct tally_error *note_cpu(struct findings *findings, const struct baseline *before,
				    const struct baseline *now)
{
	bool is_fixed = now->conditions.cpu_model, has_native = false, has_emulated = false;

	array_for_each(event, &now->events) {
		has_emulated |= event->gauge.source == SOURCE_OF_SOFT;
		has_native |= event->gauge.source != SOURCE_OF_SOFT;
	}
	if (is_fixed && !has_native)
		return NULL;
	TRY(findings_note(
		findings,
		arena_printf(&findings->strings,
			     "The baseline's CPU was %s; libraries may choose other code on "
			     "this %s%s.",
			     before->cpu, now->cpu,
			     is_fixed ? ", for the events that are not emulated" : "")));
	if (is_fixed || !has_emulated || (!findings->regressed && !findings->improved))
		return NULL;
	return findings_note(findings,
			     "To count alike on both, save the baseline with --cpu-model.");
}

/* What else differs between the two runs, and may be the cause of a change. */
static struct tally_error *note_circumstances(struct findings *findings,
					      const struct baseline *before,
					      const struct baseline *now)
{
	struct arena *strings = &findings->strings;

	if (strcmp(before->command, now->command))
		TRY(findings_note(findings, arena_printf(strings, "The baseline's command was: %s",
							 before->command)));
	if (strcmp(before->cpu, now->cpu))
		TRY(note_cpu(findings, before, now));
	TRY(note_layout(findings, before->layout, now->layout));
	if (before->environment_variables != now->environment_variables &&
	    (findings->regressed || findings->improved))
		TRY(findings_note(findings, arena_printf(strings,
							 "The environment has %" PRIu64
							 " variables and had %" PRIu64
							 "; each costs hundreds of instructions.",
							 now->environment_variables,
							 before->environment_variables)));
	return NULL;
}

static const struct function_counts *functions_of(const struct baseline *baseline,
						  const struct gauge_count *event)
{
	return breakdown_of(&baseline->functions, (size_t)(event - baseline->events.items));
}

static struct tally_error *add_event(struct findings *findings, const struct baseline *before,
				     const struct baseline *now, const struct gauge_count *event)
{
	TRY(array_push(&findings->events, (struct event_finding){ .now = event }));
	if (!before)
		return NULL;
	TRY(check_gauge(before, now, &event->gauge));

	const struct gauge_count *saved = baseline_find(before, event->gauge.name);
	struct event_finding *finding = array_last(&findings->events);

	TRY(check_privilege(&saved->gauge, &event->gauge));
	finding->before = saved->count;
	finding->tolerance = tolerance_for(&findings->tolerances, event->gauge.name, NULL);
	finding->excused = findings_share_of_new(findings, event->gauge.name);
	finding_judge(finding);
	findings->regressed |= finding->outcome == OUTCOME_REGRESSED;
	findings->improved |= finding->outcome == OUTCOME_IMPROVED;
	finding->has_functions = saved->gauge.by_function && event->gauge.by_function;
	if (!finding->has_functions)
		return NULL;
	return function_counts_compare(functions_of(before, saved), functions_of(now, event),
				       &finding->functions);
}

struct tally_error *findings_make(struct findings *findings, const struct baseline *before,
				  const struct baseline *now)
{
	const struct function_counts *instructions = &now->functions.instructions;

	findings->model = now->model;
	TRY(findings_add_regions(findings, before, now));
	for (size_t i = 0; i < now->events.count; i++)
		TRY(add_event(findings, before, now, &now->events.items[i]));
	if (!before)
		return NULL;
	findings->compared = true;
	findings->has_functions =
		before->functions.instructions.list.count && instructions->list.count;
	if (findings->has_functions)
		TRY(function_counts_compare(&before->functions.instructions, instructions,
					    &findings->functions));
	else if (findings->regressed)
		TRY(findings_note(findings,
				  "To see in which functions, count instructions:u both times."));
	return note_circumstances(findings, before, now);
}

void findings_free(struct findings *findings)
{
	array_for_each(finding, &findings->events)
		array_free(&finding->functions.list);
	array_free(&findings->events);
	array_for_each(region, &findings->regions) {
		array_for_each(finding, &region->events)
			array_free(&finding->functions.list);
		array_free(&region->events);
		array_free(&region->functions.list);
	}
	array_free(&findings->regions);
	array_free(&findings->tolerances);
	array_free(&findings->functions.list);
	array_free(&findings->notes);
	arena_free(&findings->strings);
}
