/* Running a command on the software PMU for exact profiles. Call signals_take_over() first. */
#pragma once

#include "exact/profile.h"
#include "launch/workload.h"
#include "soft/abi/exact_options.h"
#include "symbol/symbol.h"

enum {
	EXACT_TASK_LIMIT = 256 /* in a whole command's profile; later ones merge by name */
};

struct file_copies;

/* A process while it runs one program. */
struct exact_program {
	pid_t pid;
	pid_t parent_pid;
	char *const *argv;
	bool is_fork; /* it goes on with its parent's program, though not with its costs */
	void *own;    /* the caller's */
};

/* What a program has cost since its last part, or since it was zeroed. */
struct exact_part {
	enum part_cause cause;
	const char *label; /* of a request, or the function's raw name; may be NULL. Outside text */
	int fatal_signal;  /* that ends the process, if it is known; or 0 */
	const struct exact_profile *profile; /* it has one task unless threads are kept apart */
};

struct exact_options {
	char *const *argv;
	struct exact_settings settings;
	const char *const *names; /* for each measure, what the profile is to call it */
	struct model_setup model; /* all zeroes is the usual one */
	struct soft_conditions conditions;
	enum on_interrupt on_interrupt;
	void (*prepare_child)(void *context); /* as in workload_options */
	struct file_copies *copies;           /* takes the files that are run; may be NULL */

	/* The rest is for exact_run_parts(). Then a thread dumps and zeroes only its own costs. */
	bool threads_apart;
	bool only_by_line; /* a function without lines may have all its own cost at its start */
	struct symbolizer *symbolizer; /* for finding functions; NULL for one of its own */

	/* Each may be NULL. The program waits for them, unless it has been killed. */
	struct tally_error *(*started)(void *context, struct exact_program *program);
	/* A program's last part is PART_END or PART_REPLACED, and always comes. */
	struct tally_error *(*take)(void *context, struct exact_program *program,
				    const struct exact_part *part);
	/* Asked of each name of each function in a file: bits of enum function_action. */
	unsigned (*actions_of)(void *context, const struct symbol *function);
	void *context;
};

struct exact_ending {
	int wait_status; /* of the command */
	int exit_status; /* as a shell gives it */
	bool cannot_run;
	const char *partial_reason; /* a constant, or NULL */
	const char *lapse;          /* likewise: see soft_pmu_lapse() */
};

MUST_CHECK struct tally_error *exact_run_parts(const struct exact_options *options,
					       struct exact_ending *ending);

/* Fills an empty profile with all of the command. */
MUST_CHECK struct tally_error *exact_run_whole(const struct exact_options *options,
					       struct exact_profile *profile,
					       struct exact_ending *ending);
