/* Any bytes as a recording: through the reader, the tracker and the tables of a report. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "profile/call_tree.h"
#include "profile/replay.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A few bytes of zstd can honestly hold millions of records. */
enum {
	RECORD_LIMIT = 20000
};

static struct tally_error *add_sample(struct replay *replay, const struct perfdata_record *sample,
				      struct profile *profile)
{
	const struct record *record = &sample->record;
	struct weight weight = { 1, record->sample.period };
	AUTO_ARRAY call_chain chain = { 0 };
	const struct place *place;
	struct thread *thread;
	struct origin origin;

	TRY(tracker_thread(replay->tracker, record->pid, record->tid, &thread));
	for (size_t i = 0; i < record->sample.branch_count; i++)
		TRY(tracker_resolve(replay->tracker, thread, PERF_RECORD_MISC_CPUMODE_UNKNOWN,
				    sample_branch(&record->sample, i).from, &place));
	TRY(tracker_resolve(replay->tracker, thread, record_mode(record), record->sample.ip,
			    &place));
	TRY(chain_resolve(replay->tracker, &sample->event->attr, record, replay_machine(replay),
			  &chain));
	TRY(profile_count(profile, sample->event->index, record, thread, weight, &origin));
	return profile_add_stack(profile, origin, place, &chain, weight);
}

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

/* No file of this machine is read for symbols, so an input does the same everywhere. */
static struct tally_error *read_recording(const char *path)
{
	AUTO_SYMBOLIZER struct symbolizer *symbolizer = NULL;
	CLEANUP(replay_close) struct replay replay = { 0 };
	CLEANUP(profile_free) struct profile profile = { .by_thread = true };
	const struct perfdata_record *record;

	TRY(symbolizer_open(&(struct symbolizer_options){ .root = "/dev/null" }, &symbolizer));
	TRY(replay_open(&replay, path,
			&(struct tracker_options){ symbolizer, .kallsyms = "/dev/null" }));
	for (size_t count = 0; count < RECORD_LIMIT; count++) {
		TRY(replay_next(&replay, &record));
		if (!record)
			break;
		if (record->record.type == PERF_RECORD_SAMPLE)
			TRY(add_sample(&replay, record, &profile));
	}
	return summarise(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	char path[32];

	if (fd < 0 || file_write_all(fd, bytes, size))
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	AUTO_ERROR struct tally_error *error = read_recording(path);

	/* Whatever is wrong must be blamed on the input, which is what makes the status 2. */
	if (error && tally_error_get_kind(error) != TALLY_ERROR_INPUT)
		abort();
	return 0;
}
