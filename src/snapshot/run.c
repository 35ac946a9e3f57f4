#include "snapshot/run.h"

#include <stdarg.h>
#include <stdio.h>

#include "symbol/file/startup_files.h"
#include "target/program.h"

struct tally_error *capture_deliver(struct capture *capture, struct occasion occasion,
				    struct branch_snapshot *snapshot)
{
	char signal_name[32];
	struct tracked_thread *thread;

	if (occasion.signal) {
		const char *name = sigabbrev_np(occasion.signal);

		if (name)
			snprintf(signal_name, sizeof(signal_name), "SIG%s", name);
		else
			snprintf(signal_name, sizeof(signal_name), "SIG%d", occasion.signal);
	} else {
		if (capture_has_enough(capture))
			return NULL;
		capture->triggered++;
		occasion.trigger->has_fired = true;
	}
	TRY(tracker_thread(capture->feed.tracker, occasion.pid, occasion.tid, &thread));

	struct branch_snapshot shown = *snapshot;

	shown.trigger = occasion.signal ? signal_name : occasion.trigger->text;
	shown.thread = thread;
	shown.count = MIN(shown.count, capture->options.depth);
	shown.tracker = capture->feed.tracker;
	return capture->options.take(capture->options.context, &shown);
}

struct tally_error *capture_start(struct capture *capture)
{
	capture->has_started = true;
	if (!capture->options.argv[0])
		return NULL;

	struct tally_error *error = workload_start(&capture->workload);

	capture->could_not_exec = error;
	return error;
}

bool capture_goes_on(struct capture *capture)
{
	if (!capture->options.argv[0])
		return !signals_first_interrupt() &&
		       (capture->options.on_crash || !capture_has_enough(capture));
	return !workload_reap(&capture->workload, false);
}

static struct tally_error *find_in_file(struct capture *capture, struct trigger *trigger,
					const char *path, site_handler *handler, void *context)
{
	AUTO_ARRAY symbol_list functions = { 0 };

	TRY(trigger_find(trigger, capture->feed.symbolizer, path, &functions));
	for (size_t i = 0; handler && i < functions.count; i++)
		TRY(handler(context, trigger, path, functions.items[i]));
	return NULL;
}

struct tally_error *capture_find_sites(struct capture *capture, site_handler *handler,
				       void *context)
{
	AUTO_TEXT struct text paths = { 0 };
	const char *command = capture->options.argv[0];
	char program[PATH_MAX];

	array_for_each(trigger, &capture->triggers) {
		if (trigger->in_kernel || trigger->path) {
			TRY(find_in_file(capture, trigger, trigger->path, handler, context));
			continue;
		}
		if (!paths.length && command && program_find(command, program))
			TRY(startup_files(program, &paths));
		for (size_t at = 0; at < paths.length; at += strlen(paths.bytes + at) + 1)
			TRY(find_in_file(capture, trigger, paths.bytes + at, handler, context));
	}
	return NULL;
}

struct tally_error *capture_check_found(const struct capture *capture)
{
	array_for_each(trigger, &capture->triggers)
		TRY(trigger_check_found(trigger));
	return NULL;
}

void capture_note(const struct capture *capture, const char *format, ...)
{
	AUTO_FREE char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	va_end(arguments);
	capture->options.note(capture->options.context,
			      message ?: "a note was lost for want of memory");
}
