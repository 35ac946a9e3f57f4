/* One run of `tally branches`: what was asked for, and what both sources of snapshots share. */
#pragma once

#include "branches/print.h"
#include "branches/trigger.h"
#include "machine/machine.h"
#include "output/sink.h"
#include "source/workload.h"

enum {
	DRAIN_INTERVAL_MS = 20
};

struct branches_run {
	ARRAY(struct trigger) triggers;
	bool in_kernel; /* all of them are, or none */
	bool on_crash;
	bool keeps_aslr;
	bool every_process;
	bool as_json;
	uint64_t depth;
	uint64_t limit; /* of snapshots at triggers; 0 for none */
	char **argv;    /* empty without a command */

	struct tally_machine *machine;
	struct symbolizer *symbolizer;
	struct tracker *tracker;
	struct sink sink;
	struct workload workload;
	bool has_lbr;
	bool has_started;    /* the source is settled, and the command released */
	bool could_not_exec; /* so the workload's status says why */
	uint64_t printed;
	uint64_t triggered;
	uint64_t lost;
};

/* What set a snapshot off, and where. */
struct occasion {
	pid_t pid, tid;
	int signal;
	struct trigger *trigger; /* if `signal` is 0 */
};

/* Fills in the trigger and thread of `snapshot`, and prints it unless enough have been. */
MUST_CHECK struct tally_error *branches_print(struct branches_run *run, struct occasion occasion,
					      struct branch_snapshot *snapshot);

static inline bool branches_has_enough(const struct branches_run *run)
{
	return run->limit && run->triggered >= run->limit;
}

/* Lets the forked command, if there is one, run. */
MUST_CHECK struct tally_error *branches_start(struct branches_run *run);

/* False once the command has ended; without one, after an interrupt or the last snapshot. */
bool branches_goes_on(struct branches_run *run);

/* Looks for the functions of user triggers in the command's program and its libraries. */
typedef struct tally_error *site_handler(void *context, struct trigger *trigger, const char *path,
					 const struct symbol *function);
MUST_CHECK struct tally_error *branches_find_sites(struct branches_run *run, site_handler *handler,
						   void *context);
MUST_CHECK struct tally_error *branches_check_found(const struct branches_run *run);

void branches_free(struct branches_run *run);

/* The two sources. Each forks the command, and returns once the run is over. */
MUST_CHECK struct tally_error *watch_on_hardware(struct branches_run *run);
MUST_CHECK struct tally_error *watch_on_soft_pmu(struct branches_run *run);
