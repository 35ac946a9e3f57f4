/* Any bytes as a recording: through the reader, the tracker and the tables of a report. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "profile/call_tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A few bytes of zstd can honestly hold millions of records. */
enum {
	RECORD_LIMIT = 20000
};

static struct tally_error *summarise(const struct profile *profile)
{
	CLEANUP(hot_table_free) struct hot_table table = { profile, .with_callers = true };
	CLEANUP(row_paths_free) row_paths paths = { 0 };
	AUTO_CALL_TREE struct call_tree tree = { 0 };

	TRY(sort_order_parse(&table.order, "comm,pid,dso,sym", false));
	TRY(hot_table_add_stacks(&table));
	TRY(hot_table_rank(&table));
	TRY(row_paths_gather(&paths, &table, 0, true));
	return paths.count ? call_tree_build(&tree, profile, paths.items, (struct tree_shape){ 0 })
			   : NULL;
}

static void stop_at_limit(void *context)
{
	struct feed *feed = context;

	if (feed->items_seen > RECORD_LIMIT)
		feed_finish(feed);
}

/* No file of this machine is read for symbols, so an input does the same everywhere. */
static struct tally_error *read_recording(const char *path, bool for_branches)
{
	AUTO_FEED struct feed feed = { 0 };
	CLEANUP(profile_free) struct profile profile = { .by_thread = true };
	CLEANUP(hot_table_free) struct hot_table branches = { &profile };
	const struct feed_options options = { "/dev/null", "/dev/null", .progress = stop_at_limit,
					      .context = &feed };

	TRY(feed_open_file(&feed, &options, path));
	if (!for_branches)
		return profile_fold(&profile, &feed) ?: summarise(&profile);
	TRY(sort_order_parse(&branches.order, "addr_from,symoff_to,cycles", true));
	return hot_table_fold_branches(&branches, &profile, &feed) ?: hot_table_rank(&branches);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	char path[32];

	if (fd < 0 || file_write_all(fd, bytes, size))
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	AUTO_ERROR struct tally_error *error =
		read_recording(path, false) ?: read_recording(path, true);

	/* Whatever is wrong must be blamed on the input, which is what makes the status 2. */
	if (error && tally_error_get_kind(error) != TALLY_ERROR_INPUT)
		abort();
	return 0;
}
