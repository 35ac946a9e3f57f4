/* The checks that count: known work, shared counters, and topdown's shares. */
#include <math.h>

#include "count/run.h"
#include "count/tabulate.h"
#include "selftest/subject.h"

#define STRING(token) #token
#define WATCHPOINT(address) "mem:" STRING(address) "/8:w:u"
#define FOUR_TIMES(event) event "," event "," event "," event

/* The program's start and end are counted too: a few hundred faults or 200,000 instructions. */
#define START_UP_MARGIN 0.01
#define MULTIPLEXING_MARGIN 0.05

enum {
	COPIES = 12,        /* more than nearly any PMU has counters */
	TOPDOWN_MARGIN = 2, /* percent: each of four shares is rounded to 8 bits */
};

struct counts {
	double values[COPIES];
	bool scaled;
};

static const struct known_count {
	const char *what, *event;
	struct work work;
	unsigned per_unit;
	double margin;
} in_kernel[] = {
	{ "page faults", "page-faults:u", { "pages", 50000 }, 1, START_UP_MARGIN },
	{ "watched writes", WATCHPOINT(WATCHED_ADDRESS), { "writes", 1000 }, 1 },
	{ "system calls", "syscalls:sys_enter_getppid", { "calls", 10000 }, 1 },
}, on_core[] = {
	{ "instructions", "instructions:u", { "loop", HARDWARE_TURNS }, INSTRUCTIONS_PER_TURN,
	  START_UP_MARGIN },
	{ "branches", "branches:u", { "loop", HARDWARE_TURNS }, 1, START_UP_MARGIN },
}, emulated[] = {
	{ "instructions", "instructions:u", { "loop", 2000000 }, INSTRUCTIONS_PER_TURN },
	{ "branches", "branches:u", { "loop", 2000000 }, 1 },
};

static void pin(void *subject)
{
	subject_pin(subject);
}

static struct tally_error *take_reading(size_t line, const struct tally_reading *reading,
					struct counts *counts)
{
	const char *why = reading->note ? reading->note : "no reason is known";

	if (reading->status == TALLY_IMPLAUSIBLE)
		return error_new(TALLY_ERROR_SYSTEM, "the count is implausible: %s", why);
	if (reading->status > TALLY_ESTIMATED || reading->flags & TALLY_IDLE)
		return error_unsupported("%s was not counted throughout: %s", reading->name, why);
	counts->values[line] = reading->value;
	counts->scaled |= reading->status == TALLY_ESTIMATED;
	return NULL;
}

/* Counts as `tally stat` does, to test the same code. */
static struct tally_error *count(const struct selftest_subject *subject, const char *text,
				 struct work work, struct counts *counts)
{
	AUTO_EVENTS struct tally_events *events = NULL;
	CLEANUP(count_run_close_p) struct count_run *counting = NULL;
	CLEANUP(tabulator_free_p) struct tabulator *tabulator = NULL;
	struct work_command command;
	const struct result *result;
	bool ended;

	work_command_init(&command, subject, work);
	TRY(work_check_known(work));
	TRY(subject_events(subject, text, &events));
	TRY(count_run_open(&(struct count_options){ events, command.argv, .prepare_child = pin,
						    .context = (void *)subject },
			   &counting));
	array_for_each(outcome, &count_run_table(counting)->outcomes)
		if (outcome->refusal)
			return error_unsupported("%s", tally_error_message(outcome->refusal));
	TRY(count_run_begin(counting));
	TRY(count_run_tend(counting, true, &ended));
	TRY(work_check_ended(count_run_workload(counting)));
	TRY(count_run_read(counting));
	TRY(tabulator_new(events, &(struct tabulate_options){ .no_merge = true }, &tabulator));
	TRY(tabulate_interval(tabulator, count_run_table(counting), &result));
	for (size_t i = 0; i < MIN(result->lines.count, COPIES); i++)
		TRY(take_reading(i, &result->buckets.items[0].readings[i], counts));
	return NULL;
}

/* Emulated counts are exact, so the difference between two runs leaves no start-up in it. */
static struct tally_error *count_known(const struct selftest_subject *subject,
				       const struct known_count *known, double *measured)
{
	struct work twice = { known->work.kind, 2 * known->work.size };
	struct counts first = { 0 }, second = { 0 };

	TRY(count(subject, known->event, known->work, &first));
	if (subject->mode == SOURCE_MODE_SOFT)
		TRY(count(subject, known->event, twice, &second));
	*measured = subject->mode == SOURCE_MODE_SOFT ? second.values[0] - first.values[0]
						      : first.values[0];
	return NULL;
}

static struct tally_error *check_each(const struct selftest_subject *subject,
				      const struct known_count *known, size_t how_many)
{
	for (; how_many--; known++) {
		struct selftest_finding finding = { "counting", .what = known->what,
						    .expected = (double)(known->work.size *
									 known->per_unit) };
		struct tally_error *error = count_known(subject, known, &finding.measured);

		finding.tolerance = finding.expected * known->margin;
		TRY(subject_record(subject, finding, error));
	}
	return NULL;
}

struct tally_error *check_counting(const struct selftest_subject *subject)
{
	if (subject->mode == SOURCE_MODE_SOFT)
		return check_each(subject, emulated, COUNT_OF(emulated));
	if (subject->core)
		return check_each(subject, on_core, COUNT_OF(on_core));
	return check_each(subject, in_kernel, COUNT_OF(in_kernel));
}

struct tally_error *check_multiplexing(const struct selftest_subject *subject)
{
	static const char copies[] = FOUR_TIMES("instructions:u,instructions:u,instructions:u");
	struct selftest_finding finding = { "multiplexing", .what = "worst of 12 estimates",
					    .expected = (double)HARDWARE_TURNS *
							INSTRUCTIONS_PER_TURN };
	struct counts counts = { 0 };
	struct tally_error *error =
		count(subject, copies, (struct work){ "loop", HARDWARE_TURNS }, &counts);

	if (!error && !counts.scaled)
		error = error_unsupported("all %d events had a counter to themselves", COPIES);
	finding.tolerance = finding.expected * MULTIPLEXING_MARGIN;
	finding.measured = counts.values[0];
	for (size_t i = 1; i < COPIES; i++)
		if (fabs(counts.values[i] - finding.expected) >
		    fabs(finding.measured - finding.expected))
			finding.measured = counts.values[i];
	return subject_record(subject, finding, error);
}

/* On cores without slots, one share or the whole is worked out from the rest: no test at all. */
struct tally_error *check_topdown(const struct selftest_subject *subject)
{
	static const char group[] =
		"{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}:u";
	struct selftest_finding finding = { "topdown", .what = "sum of shares, % of slots",
					    .expected = 100, .tolerance = TOPDOWN_MARGIN };
	struct counts counts = { 0 };
	struct tally_error *error =
		pmu_has_alias(subject->core, "slots")
			? count(subject, group, (struct work){ "loop", HARDWARE_TURNS }, &counts)
			: error_unsupported(
				  "this PMU has no slots event to hold the shares against");
	const double *values = counts.values;

	if (values[0] > 0)
		finding.measured =
			100 * (values[1] + values[2] + values[3] + values[4]) / values[0];
	return subject_record(subject, finding, error);
}
