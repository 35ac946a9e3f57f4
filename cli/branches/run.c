#include "branches/run.h"

#include <stdio.h>

#include "common/interrupt.h"
#include "symbol/startup_files.h"

struct tally_error *branches_print(struct branches_run *run, struct occasion occasion,
				   struct branch_snapshot *snapshot)
{
	char signal_name[32];
	struct thread *thread;

	if (occasion.signal) {
		const char *name = sigabbrev_np(occasion.signal);

		if (name)
			snprintf(signal_name, sizeof(signal_name), "SIG%s", name);
		else
			snprintf(signal_name, sizeof(signal_name), "SIG%d", occasion.signal);
	} else {
		if (branches_has_enough(run))
			return NULL;
		run->triggered++;
		occasion.trigger->has_fired = true;
	}
	TRY(tracker_thread(run->tracker, occasion.pid, occasion.tid, &thread));

	struct branch_snapshot shown = *snapshot;
	struct text *out = &run->sink.text;

	shown.trigger = occasion.signal ? signal_name : occasion.trigger->text;
	shown.thread = thread;
	shown.count = MIN(shown.count, run->depth);
	if (run->printed++ && !run->as_json)
		text_append_char(out, '\n');
	TRY((run->as_json ? print_snapshot_json : print_snapshot_text)(out, run->tracker, &shown));
	return sink_flush(&run->sink);
}

struct tally_error *branches_start(struct branches_run *run)
{
	run->has_started = true;
	TRY(interrupts_catch());
	if (!run->argv[0])
		return NULL;
	TRY(workload_release(&run->workload));

	struct tally_error *error = workload_await_exec(&run->workload, run->argv[0]);

	run->could_not_exec = error;
	return error;
}

bool branches_goes_on(struct branches_run *run)
{
	if (!run->argv[0])
		return !interrupt_take(0) && (run->on_crash || !branches_has_enough(run));
	interrupt_take(run->workload.pid);
	return !workload_reap(&run->workload, false);
}

static struct tally_error *find_in_file(struct branches_run *run, struct trigger *trigger,
					const char *path, site_handler *handler, void *context)
{
	AUTO_ARRAY symbol_list functions = { 0 };

	TRY(trigger_find(trigger, run->symbolizer, path, &functions));
	for (size_t i = 0; handler && i < functions.count; i++)
		TRY(handler(context, trigger, path, functions.items[i]));
	return NULL;
}

struct tally_error *branches_find_sites(struct branches_run *run, site_handler *handler,
					void *context)
{
	AUTO_TEXT struct text paths = { 0 };

	array_for_each(trigger, &run->triggers) {
		if (trigger->in_kernel || trigger->path) {
			TRY(find_in_file(run, trigger, trigger->path, handler, context));
			continue;
		}
		if (!paths.length && run->argv[0])
			TRY(startup_files(run->argv[0], &paths));
		for (size_t at = 0; at < paths.length; at += strlen(paths.bytes + at) + 1)
			TRY(find_in_file(run, trigger, paths.bytes + at, handler, context));
	}
	return NULL;
}

struct tally_error *branches_check_found(const struct branches_run *run)
{
	array_for_each(trigger, &run->triggers)
		TRY(trigger_check_found(trigger));
	return NULL;
}

void branches_free(struct branches_run *run)
{
	workload_destroy(&run->workload);
	sink_discard(&run->sink);
	tracker_close(run->tracker);
	symbolizer_close(run->symbolizer);
	tally_machine_close(run->machine);
	array_for_each(trigger, &run->triggers)
		trigger_free(trigger);
	array_free(&run->triggers);
}
