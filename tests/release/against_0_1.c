/*
 * Calls every function of release 0.1, and is compiled with that release's headers. The bytes after
 * each struct are set, so that a library that reads or writes past the old size is found out.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <tally/tally.h>

#define CHECK(condition)                                               \
	do {                                                           \
		if (!(condition)) {                                    \
			printf("line %d: %s\n", __LINE__, #condition); \
			exit(1);                                       \
		}                                                      \
	} while (0)

#define FENCED(type, name, ...)    \
	struct {                   \
		type value;        \
		uint64_t fence[4]; \
	} name = { __VA_ARGS__, { ~0ULL, ~0ULL, ~0ULL, ~0ULL } }

static void use_errors(void)
{
	struct tally_events *events;
	struct tally_error *error = tally_events_parse("cycles,task-clok", NULL, &events);
	size_t offset, length;

	CHECK(error && !events && tally_error_get_kind(error) == TALLY_ERROR_INPUT);
	CHECK(strstr(tally_error_message(error), "task-clok") && !tally_error_errno(error));
	CHECK(strstr(tally_error_remedy(error), "task-clock"));
	CHECK(tally_error_position(error, &offset, &length) && offset == 7 && length == 9);
	tally_error_free(error);
}

static void use_events(void)
{
	FENCED(struct tally_machine_options, options, { .size = sizeof(options.value) });
	struct tally_machine *machine;
	struct tally_events *events;
	struct perf_event_attr attr;

	CHECK(!tally_machine_open(&options.value, &machine));
	CHECK(!tally_events_parse("{page-faults,task-clock}", machine, &events));
	tally_machine_close(machine);
	CHECK(tally_events_count(events) == 2 && !tally_events_warning(events, 0));

	const struct tally_event *event = tally_events_get(events, 1);

	CHECK(!strcmp(tally_event_name(event), "task-clock") && !tally_event_leader(event));
	CHECK(!strcmp(tally_event_pmu(event), "software"));
	CHECK(!strcmp(tally_event_unit(event), "msec") && tally_event_scale(event) == 1e-6);
	CHECK(!tally_event_attr(event, &attr, sizeof(attr)));
	CHECK(attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_TASK_CLOCK);
	tally_events_free(events);
}

static void use_counters(void)
{
	FENCED(struct tally_counters_options, options,
	       { .size = sizeof(options.value), .flags = TALLY_COUNT_STRICT });
	FENCED(struct tally_reading, reading, { 0 });
	struct tally_counters *counters;

	CHECK(!tally_counters_open("task-clock", &options.value, &counters));
	CHECK(!tally_counters_start(counters) && tally_counters_count(counters) == 1);
	CHECK(!tally_counters_stop(counters) && !tally_counters_read(counters, 0, &reading.value));
	CHECK(reading.value.status == TALLY_EXACT && reading.value.count);
	CHECK(!tally_counters_reset(counters));
	CHECK(!tally_counters_read_all(counters, &reading.value, 1) && !reading.value.count);
	CHECK(reading.fence[0] == ~0ULL && !tally_counters_print(counters, stdout));
	tally_counters_close(counters);
}

static void take_sample(void *count, const struct tally_sample *sample)
{
	CHECK(!strcmp(sample->event, "page-faults:u") && sample->period == 1 && sample->pid > 0);
	++*(int *)count;
}

static void use_sampler(void)
{
	char *command[] = { "sh", "-c", "exit 5", NULL };
	int samples = 0, status;
	FENCED(struct tally_sampler_options, options,
	       { .size = sizeof(options.value), .period = 1, .command = command });
	FENCED(struct tally_sample_handlers, handlers,
	       { sizeof(handlers.value), take_sample, NULL, &samples });
	struct tally_sampler *sampler;

	CHECK(!tally_sampler_open("page-faults:u", &options.value, &handlers.value, &sampler));
	CHECK(!tally_sampler_start(sampler));
	while (!tally_sampler_ended(sampler, &status))
		CHECK(!tally_sampler_poll(sampler, 100));
	CHECK(!tally_sampler_stop(sampler) && WEXITSTATUS(status) == 5 && samples > 10);
	CHECK(!tally_sampler_lost(sampler) && !tally_sampler_warning(sampler, 0));
	tally_sampler_close(sampler);
}

int main(void)
{
	use_errors();
	use_events();
	use_counters();
	use_sampler();
	return 0;
}
