/* Any bytes as a recording of counts: through the reader, and into the sums of each round. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "count/stored/reader.h"
#include "count/tabulate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum {
	ROUND_LIMIT = 100
};

static struct tally_error *add_up(const char *path)
{
	CLEANUP(counts_reader_close) struct counts_reader reader = { 0 };
	CLEANUP(tabulator_free_p) struct tabulator *tabulator = NULL;
	struct tabulate_options options = { 0 };
	const struct result *result;
	bool found = true;

	TRY(counts_reader_open(&reader, path));
	TRY(counts_reader_aggregation(&reader, &options.aggregation));
	TRY(tabulator_new(reader.events, &options, &tabulator));
	for (int round = 0; found && round < ROUND_LIMIT; round++) {
		TRY(tabulate_interval(tabulator, &reader.table, &result));
		TRY(counts_reader_next(&reader, &found));
	}
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("counts", MFD_CLOEXEC);
	char path[32];

	if (fd < 0 || file_write_all(fd, bytes, size))
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	error_discard(add_up(path));
	return 0;
}
