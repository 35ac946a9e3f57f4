#include "recording/playback.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "common/message.h"
#include "recording/default_input.h"

enum {
	RECORDS_BETWEEN_CLOCK_READS = 1024,
	FIRST_PROGRESS_MS = 500,
	PROGRESS_INTERVAL_MS = 100,
};

struct tally_error *playback_accept(void *settings, const char *value)
{
	(void)settings;
	(void)value;
	return NULL;
}

static void erase_progress(struct playback *playback)
{
	if (playback->progress_is_drawn)
		fputs(ERASE_LINE, stderr);
	playback->progress_is_drawn = false;
}

static void draw_progress(struct playback *playback)
{
	uint64_t now = monotonic_ns(), done, total;

	if (now < playback->next_progress_ns)
		return;
	playback->next_progress_ns = now + PROGRESS_INTERVAL_MS * NS_PER_MS;
	perfdata_progress(playback->replay.file, &done, &total);
	fprintf(stderr, ERASE_LINE "tally: read %" PRIu64 " MiB", done >> 20);
	if (total)
		fprintf(stderr, " (%.0f%%)", 100.0 * (double)done / (double)total);
	playback->progress_is_drawn = true;
}

static void warn(void *playback, const char *message)
{
	erase_progress(playback);
	note("warning: %s", message);
}

/* Adds each item of "a,b,c"; as an int32_t if `option` is given, to name in an error. */
static struct tally_error *parse_filter(struct intern *set, const char *list, const char *option)
{
	for (const char *item = list; item;) {
		size_t length = strcspn(item, ","), number;
		uint64_t id = 0;

		if (option && (!parse_digits(item, length, 10, &id) || id > INT32_MAX))
			return error_input("%s takes numbers between commas, not '%s'", option,
					   list);
		TRY(option ? intern_add(set, &(int32_t){ (int32_t)id }, sizeof(int32_t), &number)
			   : intern_add(set, item, length, &number));
		item = item[length] ? item + length + 1 : NULL;
	}
	return NULL;
}

static struct tally_error *check_readable(const char *option, const char *path)
{
	if (path && access(path, R_OK))
		return error_input_errno(errno, "cannot read %s '%s'", option, path);
	return NULL;
}

struct tally_error *playback_open(struct playback *playback, const struct playback_options *options,
				  char **operands)
{
	const struct symbolizer_options symbols = { .keep_mangled = options->keep_mangled,
						    .root = options->symfs,
						    .warn = warn,
						    .context = playback };

	if (*operands)
		return error_with_remedy(error_input("unexpected argument '%s'", *operands),
					 "a recording is named with -i");
	TRY(parse_filter(&playback->comms, options->comms, NULL));
	TRY(parse_filter(&playback->pids, options->pids, "--pid"));
	TRY(parse_filter(&playback->tids, options->tids, "--tid"));
	TRY(cpuset_parse(&playback->cpus, options->cpus ? options->cpus : ""));
	TRY(check_readable("--symfs", options->symfs));
	TRY(check_readable("--kallsyms", options->kallsyms));
	TRY(symbolizer_open(&symbols, &playback->symbolizer));
	playback->has_symfs = options->symfs;
	playback->max_stack = options->max_stack ? options->max_stack : UINT64_MAX;
	playback->shows_progress = is_fancy_terminal(STDERR_FILENO);
	playback->next_progress_ns = monotonic_ns() + FIRST_PROGRESS_MS * NS_PER_MS;
	playback->input = options->input ? options->input : default_recording();
	return replay_open(&playback->replay, playback->input,
			   &(struct tracker_options){ .symbolizer = playback->symbolizer,
						      .inlines = !options->no_inlines,
						      .kallsyms = options->kallsyms });
}

struct tally_error *playback_check_output(const struct playback *playback, const char *path)
{
	if (!file_is_same(playback->input, path))
		return NULL;
	return error_with_remedy(error_input("'%s' is the recording that is being read", path),
				 "write to another file");
}

/* A file without a build id is trusted on the machine of the recording, or under --symfs. */
static void warn_of_foreign_names(const struct playback *playback)
{
	const struct dso *dso = tracker_dsos(playback->replay.tracker)->unverified;
	const char *hostname = playback->replay.header->hostname;
	struct utsname here;

	if (dso && hostname && !playback->has_symfs && !uname(&here) &&
	    strcmp(hostname, here.nodename))
		note("warning: names may be wrong: the recording is from '%s', and has no build id "
		     "to "
		     "check this machine's '%s' against; --symfs takes a copy of that machine's "
		     "files",
		     hostname, dso->path);
}

static void warn_at_end(struct playback *playback)
{
	const struct replay *replay = &playback->replay;

	erase_progress(playback);
	warn_of_foreign_names(playback);
	if (perfdata_warning(replay->file))
		note("warning: %s", perfdata_warning(replay->file));
	if (replay_lost(replay))
		note("warning: the recording lost %" PRIu64
		     " samples or records; record with a larger -m, or sample less often",
		     replay_lost(replay));
	if (replay->order.misplaced)
		note("warning: %" PRIu64 " records are too far out of time order to be sorted, "
		     "and may have wrong names",
		     replay->order.misplaced);
}

static bool allows(const struct intern *set, const void *bytes, size_t size)
{
	size_t number;

	return !set->keys.count || intern_find(set, bytes, size, &number);
}

static bool is_wanted(const struct playback *playback, const struct record *sample,
		      const struct thread *thread)
{
	return allows(&playback->comms, thread->comm, strlen(thread->comm)) &&
	       allows(&playback->pids, &sample->pid, sizeof(sample->pid)) &&
	       allows(&playback->tids, &sample->tid, sizeof(sample->tid)) &&
	       (!playback->cpus.count || cpuset_has(&playback->cpus, sample->cpu));
}

struct tally_error *playback_next(struct playback *playback, const struct perfdata_record **record,
				  struct thread **thread)
{
	for (;;) {
		if (playback->shows_progress &&
		    !(++playback->records_seen % RECORDS_BETWEEN_CLOCK_READS))
			draw_progress(playback);
		TRY(replay_next(&playback->replay, record));
		if (!*record)
			warn_at_end(playback);
		if (!*record || (*record)->record.type != PERF_RECORD_SAMPLE)
			return NULL;

		const struct record *sample = &(*record)->record;

		if (playback->cpus.count && sample->cpu < 0)
			return error_with_remedy(error_input("-C needs each sample's CPU, which "
							     "this recording lacks"),
						 "record with -a or -C");
		TRY(tracker_thread(playback->replay.tracker, sample->pid, sample->tid, thread));
		if (is_wanted(playback, sample, *thread))
			return NULL;
	}
}

struct tally_error *playback_chain(struct playback *playback, const struct perfdata_record *sample,
				   call_chain *chain)
{
	TRY(chain_resolve(playback->replay.tracker, &sample->event->attr, &sample->record,
			  replay_machine(&playback->replay), chain));
	chain->count = MIN(chain->count, playback->max_stack);
	return NULL;
}

void playback_close(struct playback *playback)
{
	erase_progress(playback);
	replay_close(&playback->replay);
	symbolizer_close(playback->symbolizer);
	intern_free(&playback->comms);
	intern_free(&playback->pids);
	intern_free(&playback->tids);
	array_free(&playback->cpus);
}
