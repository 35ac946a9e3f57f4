/*
 * Runs a command, and prints each sample with its callers and, given -b, its last branches.
 *
 *   sample_command [-b] COMMAND [ARGUMENT...]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tally/sampler.h>

static void check(struct tally_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tally_error_message(error));
	tally_error_free(error);
	exit(EXIT_FAILURE);
}

static void print_sample(void *out, const struct tally_sample *sample)
{
	fprintf(out, "%s: thread %d at %#" PRIx64 "\n", sample->event, sample->tid, sample->ip);
	for (size_t i = 1; i < sample->call_chain_length; i++)
		fprintf(out, "  called from %#" PRIx64 "\n", sample->call_chain[i]);
	for (size_t i = 0; i < sample->branch_count; i++)
		fprintf(out, "  branch %#" PRIx64 " -> %#" PRIx64 "\n", sample->branches[i].from,
			sample->branches[i].to);
}

static void print_mapping(void *out, const struct tally_mapping *mapping)
{
	fprintf(out, "process %d maps %s+%#" PRIx64 " at %#" PRIx64 "\n", mapping->pid,
		mapping->path, mapping->file_offset, mapping->start);
}

int main(int argc, char **argv)
{
	bool branches = argc > 1 && !strcmp(argv[1], "-b");
	const struct tally_sampler_options options = {
		.size = sizeof(options),
		.flags = TALLY_SAMPLE_CALL_CHAINS | (branches ? TALLY_SAMPLE_BRANCHES : 0),
		.frequency = 1000,
		.command = argv + 1 + branches,
	};
	const struct tally_sample_handlers handlers = { sizeof(handlers), print_sample,
							print_mapping, stdout };
	struct tally_sampler *sampler;

	check(tally_sampler_open(NULL, &options, &handlers, &sampler));
	for (size_t i = 0; tally_sampler_warning(sampler, i); i++)
		fprintf(stderr, "%s\n", tally_sampler_warning(sampler, i));
	check(tally_sampler_start(sampler));
	while (!tally_sampler_ended(sampler, NULL))
		check(tally_sampler_poll(sampler, 100));
	if (tally_sampler_partial(sampler))
		printf("the samples are partial: %s\n", tally_sampler_partial(sampler));
	printf("%" PRIu64 " samples were lost\n", tally_sampler_lost(sampler));
	tally_sampler_close(sampler);
	return 0;
}
