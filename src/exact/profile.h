/* An exact profile: of a whole command, or one part of one process. All zeroes is empty. */
#pragma once

#include <sys/types.h>

#include "exact/costs.h"
#include "model/setup.h"
#include "symbol/file/build_id.h"
#include "symbol/file/file_stamp.h"

struct exact_event {
	const char *name;
	bool is_modelled;
};

struct exact_file {
	const char *path; /* or "[vdso]", "//anon" or "//unknown" */
	pid_t pid;        /* for "//anon": the process, whose perf map may name the code */
	struct build_id build_id;
	struct file_stamp stamp; /* if it has no build id */
};

/* A thread while it ran one program, or several merged. */
struct exact_task {
	pid_t pid; /* this and the next are -1 where tasks that differ in them were merged */
	pid_t tid;
	unsigned ordinal; /* among its process's threads, from 1; or 0 if merged */
	char comm[16];    /* its last name, with a NUL */
	struct exact_costs costs;
};

struct exact_profile {
	ARRAY(struct exact_event) events;
	ARRAY(struct exact_file) files; /* some may be unused */
	ARRAY(struct exact_task) tasks; /* settled, and as wide as there are events */
	struct model_setup model;       /* its version is 0 if no event is modelled */
	string_list command;
	const char *partial_reason; /* why some of the work is missing, or NULL */
	uint64_t threads_cut;       /* killed as they ran, so their last moment is incomplete */
	struct arena strings;
};

void exact_profile_free(struct exact_profile *profile);
