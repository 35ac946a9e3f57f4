#include "selftest/subject.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

void work_command_init(struct work_command *command, const struct selftest_subject *subject,
		       struct work work)
{
	snprintf(command->size, sizeof(command->size), "%" PRIu64, work.size);
	command->argv[0] = subject->test->workload.bytes;
	command->argv[1] = (char *)work.kind;
	command->argv[2] = command->size;
	command->argv[3] = NULL;
}

struct tally_error *work_check_known(struct work work)
{
	if (!INSTRUCTIONS_PER_TURN && !strcmp(work.kind, "loop"))
		return error_unsupported("tally has no loop of known size for this architecture");
	return NULL;
}

struct tally_error *work_check_ended(const struct workload *workload)
{
	int status = workload_exit_status(workload);

	return status ? error_new(TALLY_ERROR_SYSTEM, "the work ended with status %d", status)
		      : NULL;
}

struct event_text {
	const char *text;
	const struct pmu *core;
};

static struct tally_error *add_events(void *context, struct tally_events *list)
{
	const struct event_text *events = context;

	list->only_core = events->core;
	return events_add(list, events->text);
}

struct tally_error *subject_events(const struct selftest_subject *subject, const char *text,
				   struct tally_events **list)
{
	struct event_text events = { text, subject->core };
	AUTO_ERROR struct tally_error *error = events_build(subject->test->machine, subject->mode,
							    true, add_events, &events, list);

	/* The names are tally's own, so one that is unknown is an event that the machine lacks. */
	if (error && tally_error_get_kind(error) == TALLY_ERROR_INPUT)
		return error_unsupported("%s", tally_error_message(error));
	return TAKE(error);
}

void subject_pin(const struct selftest_subject *subject)
{
	const cpuset *own = subject->core ? &subject->core->cpus : NULL;
	int here = sched_getcpu();
	cpu_set_t one;

	for (size_t i = 0; i <= (own ? own->count : 0); i++) {
		int cpu = i ? own->items[i - 1] : here;

		if (cpu < 0 || cpu >= CPU_SETSIZE || (own && own->count && !cpuset_has(own, cpu)))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (!sched_setaffinity(0, sizeof(one), &one))
			return;
	}
}

struct tally_error *subject_record(const struct selftest_subject *subject,
				   struct selftest_finding finding, struct tally_error *error)
{
	AUTO_ERROR struct tally_error *failure = error;
	enum tally_error_kind kind = error ? tally_error_get_kind(error) : 0;

	if (kind == TALLY_ERROR_NO_MEMORY)
		return TAKE(failure);
	finding.source = subject->mode == SOURCE_MODE_SOFT ? "soft"
			 : subject->core                   ? subject->core->name
							   : "kernel";
	finding.has_numbers = !error;
	if (kind == TALLY_ERROR_UNSUPPORTED || kind == TALLY_ERROR_PERMISSION ||
	    (error && tally_error_errno(error)))
		finding.verdict = VERDICT_SKIP;
	else if (error || !(fabs(finding.measured - finding.expected) <= finding.tolerance))
		finding.verdict = VERDICT_FAIL;
	if (error)
		finding.detail = tally_error_message(error);
	if (finding.detail &&
	    !(finding.detail = arena_strdup(&subject->test->arena, finding.detail)))
		return error_no_memory();
	return array_push(&subject->test->findings, finding);
}
