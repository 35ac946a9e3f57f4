#include "branches/session.h"

#include <stdio.h>

#include "common/interrupt.h"
#include "symbol/startup_files.h"

struct tally_error *session_print(struct session *session, struct occasion occasion,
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
		if (session_has_enough(session))
			return NULL;
		session->triggered++;
		occasion.trigger->has_fired = true;
	}
	TRY(tracker_thread(session->tracker, occasion.pid, occasion.tid, &thread));

	struct branch_snapshot shown = *snapshot;
	struct text *out = &session->sink.text;

	shown.trigger = occasion.signal ? signal_name : occasion.trigger->text;
	shown.thread = thread;
	shown.count = MIN(shown.count, session->depth);
	if (session->printed++ && !session->as_json)
		text_append_char(out, '\n');
	TRY((session->as_json ? print_snapshot_json : print_snapshot_text)(out, session->tracker,
									   &shown));
	return sink_flush(&session->sink);
}

struct tally_error *session_start(struct session *session)
{
	session->has_started = true;
	TRY(interrupts_catch());
	if (!session->argv[0])
		return NULL;
	TRY(workload_release(&session->workload));

	struct tally_error *error = workload_await_exec(&session->workload, session->argv[0]);

	session->could_not_exec = error;
	return error;
}

bool session_goes_on(struct session *session)
{
	if (!session->argv[0])
		return !interrupt_take(0) && (session->on_crash || !session_has_enough(session));
	interrupt_take(session->workload.pid);
	return !workload_reap(&session->workload, false);
}

static struct tally_error *find_in_file(struct session *session, struct trigger *trigger,
					const char *path, site_handler *handler, void *context)
{
	AUTO_ARRAY symbol_list functions = { 0 };

	TRY(trigger_find(trigger, session->symbolizer, path, &functions));
	for (size_t i = 0; handler && i < functions.count; i++)
		TRY(handler(context, trigger, path, functions.items[i]));
	return NULL;
}

struct tally_error *session_find_sites(struct session *session, site_handler *handler,
				       void *context)
{
	AUTO_TEXT struct text paths = { 0 };

	array_for_each(trigger, &session->triggers) {
		if (trigger->in_kernel || trigger->path) {
			TRY(find_in_file(session, trigger, trigger->path, handler, context));
			continue;
		}
		if (!paths.length && session->argv[0])
			TRY(startup_files(session->argv[0], &paths));
		for (size_t at = 0; at < paths.length; at += strlen(paths.bytes + at) + 1)
			TRY(find_in_file(session, trigger, paths.bytes + at, handler, context));
	}
	return NULL;
}

struct tally_error *session_check_found(const struct session *session)
{
	array_for_each(trigger, &session->triggers)
		TRY(trigger_check_found(trigger));
	return NULL;
}

void session_free(struct session *session)
{
	workload_destroy(&session->workload);
	sink_discard(&session->sink);
	tracker_close(session->tracker);
	symbolizer_close(session->symbolizer);
	tally_machine_close(session->machine);
	array_for_each(trigger, &session->triggers)
		trigger_free(trigger);
	array_free(&session->triggers);
}
