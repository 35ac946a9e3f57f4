/* library read | library parse SNAPSHOT: prints the two times, in nanoseconds, of a comparison. */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <tally/tally.h>

#include "base/clock.h"

#define GROUP "{page-faults,minor-faults,major-faults}:u"

enum {
	MEMBERS = 3,
	READS = 2000,
	READ_ROUNDS = 400,
	PARSE_ROUNDS = 60
};

static void check(bool succeeded)
{
	if (!succeeded)
		exit(EXIT_FAILURE);
}

static int open_bare_group(void)
{
	struct tally_events *events;
	struct perf_event_attr attr;
	int leader = -1;

	check(!tally_events_parse(GROUP, NULL, &events));
	for (size_t i = 0; i < MEMBERS; i++) {
		check(!tally_event_attr(tally_events_get(events, i), &attr, sizeof(attr)));
		attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				   PERF_FORMAT_TOTAL_TIME_RUNNING;

		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

		check(fd >= 0);
		leader = i ? leader : fd;
	}
	tally_events_free(events);
	return leader;
}

/* Rounds alternate, and the best of each stands, so that noise hits both alike. */
static void compare_reads(uint64_t best[2])
{
	struct tally_reading readings[MEMBERS];
	struct tally_counters *counters;
	uint64_t words[3 + MEMBERS];
	int leader = open_bare_group();

	check(!tally_counters_open(GROUP, NULL, &counters) && !tally_counters_start(counters));
	for (int round = 0; round < READ_ROUNDS; round++) {
		uint64_t start = monotonic_ns();

		for (int i = 0; i < READS; i++)
			check(!tally_counters_read_all(counters, readings, MEMBERS));

		uint64_t middle = monotonic_ns();

		for (int i = 0; i < READS; i++)
			check(read(leader, words, sizeof(words)) == sizeof(words));

		uint64_t end = monotonic_ns();

		best[0] = MIN(best[0], (middle - start) / READS);
		best[1] = MIN(best[1], (end - middle) / READS);
	}
	tally_counters_close(counters);
}

/* A parse of 10,000 events is longer than a time slice, so wall time would count other tasks. */
static uint64_t cpu_ns(void)
{
	struct timespec now;

	check(!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static uint64_t time_parse(struct tally_machine *machine, size_t count)
{
	static const char ten_events[] =
		"{instructions,topdown-retiring,slots}:u,cpu/event=0x3c,umask=1/,"
		"topdown-fe-bound,{faults,r412e},L1-dcache-loads,mem-loads,cs,";
	char *text = calloc(count / 10, sizeof(ten_events)), *end = text;
	struct tally_events *events;

	check(text);
	for (size_t i = 0; i < count / 10; i++)
		end = stpcpy(end, ten_events);
	end[-1] = '\0';

	uint64_t start = cpu_ns();

	check(!tally_events_parse(text, machine, &events));

	uint64_t taken = cpu_ns() - start;

	tally_events_free(events);
	free(text);
	return taken;
}

static void compare_parses(const char *snapshot, uint64_t best[2])
{
	struct tally_machine_options options = { sizeof(options), snapshot };
	struct tally_machine *machine;

	check(!tally_machine_open(&options, &machine));
	for (int round = 0; round < PARSE_ROUNDS; round++) {
		uint64_t many = time_parse(machine, 10000), few = time_parse(machine, 1000);

		best[0] = MIN(best[0], many);
		best[1] = MIN(best[1], few);
	}
	tally_machine_close(machine);
}

int main(int argc, char **argv)
{
	uint64_t best[2] = { UINT64_MAX, UINT64_MAX };

	if (argc > 2)
		compare_parses(argv[2], best);
	else
		compare_reads(best);
	printf("%llu %llu\n", (unsigned long long)best[0], (unsigned long long)best[1]);
	return EXIT_SUCCESS;
}
