/*
 * Runs a command, and prints the instructions that it executed in user space. Without a PMU, the
 * software PMU counts them. What to know about the count goes to standard error.
 *
 *   count_command COMMAND [ARGUMENT...]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include <tally/counters.h>

static void check(struct tally_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "count_command: %s\n", tally_error_message(error));
	if (tally_error_remedy(error))
		fprintf(stderr, "  %s\n", tally_error_remedy(error));
	tally_error_free(error);
	exit(EXIT_FAILURE);
}

static void print_count(const struct tally_reading *reading)
{
	if (reading->status >= TALLY_IMPLAUSIBLE) {
		fprintf(stderr, "count_command: there is no count: %s\n", reading->note);
		exit(EXIT_FAILURE);
	}
	printf("%" PRIu64 "\n", reading->count);
	if (reading->flags & TALLY_MODELLED)
		fputs("count_command: modelled by the software PMU\n", stderr);
	else if (reading->flags & TALLY_EMULATED)
		fputs("count_command: emulated by the software PMU\n", stderr);
	if (reading->status == TALLY_ESTIMATED)
		fputs("count_command: estimated, since the event shared a counter\n", stderr);
	if (reading->status == TALLY_PARTIAL)
		fprintf(stderr, "count_command: partial: %s\n", reading->note);
}

int main(int argc, char **argv)
{
	const struct tally_counters_options options = { .size = sizeof(options),
							.command = argv + 1 };
	struct tally_counters *counters;
	struct tally_reading reading;
	int status;

	if (argc < 2) {
		fputs("usage: count_command COMMAND [ARGUMENT...]\n", stderr);
		return 2;
	}
	check(tally_counters_open("instructions:u", &options, &counters));
	check(tally_counters_start(counters));
	while (!tally_counters_ended(counters, &status))
		check(tally_counters_wait(counters, 1000));
	check(tally_counters_read(counters, 0, &reading));
	print_count(&reading);
	tally_counters_close(counters);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
