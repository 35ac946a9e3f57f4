/* The command line of tally stat. */
#pragma once

#include "common/context.h"
#include "common/target.h"
#include "count/tabulate.h"

#define NOT_GIVEN UINT64_MAX

/* One -e or --pfm-events, and the --filter after it. */
struct event_option {
	const char *text;
	const char *filter;
	bool from_pfm;
};

struct stat_options {
	struct context_options context;
	struct target_options target;
	struct tabulate_options tabulate;
	char **command; /* or NULL */

	ARRAY(struct event_option) events;
	string_list metrics, formulas, cgroups;
	const char *each_cgroup;
	const char *cputype;
	unsigned detail;
	uint64_t topdown_level;
	bool topdown, no_events, one_group, all_user, all_kernel, no_inherit;

	uint64_t interval_ms, interval_count, repeat, timeout_ms;
	int64_t delay_ms; /* -1 to wait for --control */
	const char *control, *pre, *post;
	bool sync;

	const char *output, *separator, *prometheus;
	uint64_t log_fd;
	unsigned verbosity;
	bool append, json, quiet, metric_only, group_digits, table;
	bool interval_clear, summary, csv_summary;
};

/* argv[0] is "stat", or its subcommand. The options need freeing even on failure. */
MUST_CHECK struct tally_error *stat_options_parse(struct stat_options *options, int argc,
						  char **argv);
void stat_options_free(struct stat_options *options);

/* Whether the user chose no events or metrics, so that perf's default events are counted. */
bool stat_uses_defaults(const struct stat_options *options);
