#include "measure/stragglers.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "target/tasks.h"

#define NOTICE_AFTER_NS NS_PER_SECOND

enum {
	NAMES_SHOWN = 3
};

static void find_names(struct stragglers *stragglers, const struct workload *workload)
{
	AUTO_ARRAY task_list processes = { 0 };
	AUTO_TEXT struct text names = { 0 };

	error_discard(task_list_descendants(workload->tree.root, &processes));
	for (size_t i = 0; i < MIN(processes.count, NAMES_SHOWN); i++) {
		char comm[COMM_SIZE] = "?";

		task_read_comm(processes.items[i], comm);
		text_printf(&names, "%s%s (%d)", i ? ", " : "", comm, (int)processes.items[i]);
	}
	if (processes.count > NAMES_SHOWN)
		text_printf(&names, " and %zu more", processes.count - NAMES_SHOWN);
	snprintf(stragglers->names, sizeof(stragglers->names), "%s",
		 names.length ? text_string(&names) : "a child");
}

uint64_t stragglers_tend(struct stragglers *stragglers, struct workload *workload)
{
	if (workload->pid || stragglers->outstayed || workload->interrupts)
		return NEVER;
	if (workload->wait_status) { /* the run is of no use */
		workload_terminate(workload);
		return NEVER;
	}

	uint64_t now = monotonic_ns();

	stragglers->alone_since_ns = stragglers->alone_since_ns ?: now;

	uint64_t notice_at = stragglers->alone_since_ns + NOTICE_AFTER_NS;
	uint64_t limit = stragglers->alone_since_ns + stragglers->limit_seconds * NS_PER_SECOND;

	if (now >= limit) {
		find_names(stragglers, workload);
		stragglers->outstayed = true;
		workload_terminate(workload);
		return NEVER;
	}
	if (stragglers->notice && now >= notice_at) {
		find_names(stragglers, workload);
		TAKE(stragglers->notice)(stragglers->names, stragglers->limit_seconds);
	}
	return stragglers->notice ? MIN(notice_at, limit) : limit;
}

struct tally_error *stragglers_end_run(struct stragglers *stragglers)
{
	bool outstayed = stragglers->outstayed;

	stragglers->alone_since_ns = 0;
	stragglers->outstayed = false;
	if (!outstayed)
		return NULL;
	return error_with_remedy(
		error_unsupported("the count would be partial: %s outlived the command by %" PRIu64
				  " s, and had to be ended",
				  stragglers->names, stragglers->limit_seconds),
		"have the command wait for its children, start a daemon beforehand, or raise "
		"--linger");
}
