/* Counts a region of the program's own code. Build: cc count_region.c -ltally */
#include <stdio.h>
#include <stdlib.h>

#include <tally/tally.h>

static void check(struct tally_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tally_error_message(error));
	if (tally_error_remedy(error))
		fprintf(stderr, "  %s\n", tally_error_remedy(error));
	tally_error_free(error);
	exit(EXIT_FAILURE);
}

static volatile char pages[1000][4096];

static void work(void)
{
	for (size_t i = 0; i < 1000; i++)
		pages[i][0] = 1;
}

int main(void)
{
	struct tally_counters *counters;

	check(tally_counters_open("{cycles,instructions},page-faults,task-clock", NULL, &counters));
	check(tally_counters_start(counters));
	work();
	check(tally_counters_stop(counters));
	check(tally_counters_print(counters, stdout));
	tally_counters_close(counters);
	return EXIT_SUCCESS;
}
