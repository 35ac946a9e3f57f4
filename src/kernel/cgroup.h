/* The cgroups that events can be limited to. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

/* Opens a cgroup's folder for perf_event_open(2). The name is relative to the hierarchy's root. */
MUST_CHECK struct tally_error *cgroup_open(const char *name, int *fd);

typedef ARRAY(const char *) cgroup_list;

/* Appends the cgroup called `pattern`, or else all that it matches as a regular expression. */
MUST_CHECK struct tally_error *cgroup_expand(const char *pattern, struct arena *arena,
					     cgroup_list *names);
