#include "kernel/rights.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/file.h"

#define denied(...) error_new(TALLY_ERROR_PERMISSION, __VA_ARGS__)

/* The highest perf_event_paranoid that lets anyone have each of these. */
enum {
	ALLOWS_RAW_TRACEPOINTS = -1,
	ALLOWS_CPUS = 0,
	ALLOWS_KERNEL = 1,
	ALLOWS_USER = 2
};

struct need {
	int level;
	const char *what;
};

bool perf_paranoid_level(int *level)
{
	char value[32];

	if (file_read_value("/proc/sys/kernel/perf_event_paranoid", value, sizeof(value)))
		return false;
	*level = (int)strtol(value, NULL, 10);
	return true;
}

/* Capabilities in a user namespace do not count, and only the first one maps every user. */
static bool in_first_user_namespace(void)
{
	char map[256];

	return file_read_value("/proc/self/uid_map", map, sizeof(map)) == ENOENT ||
	       strstr(map, "4294967295");
}

bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets) || !in_first_user_namespace())
		return false;
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability) ||
	       sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

/*
 * Debian's and Ubuntu's kernels have a level that keeps the whole call for CAP_SYS_ADMIN. Others
 * take the same number as 2, so only trying tells.
 */
static bool is_for_admin_only(void)
{
	const union event_attr least = { .perf = { .size = sizeof(least.perf),
						   .type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_DUMMY,
						   .exclude_kernel = true } };
	int level;

	if (!perf_paranoid_level(&level) || level <= ALLOWS_USER || has_capability(CAP_SYS_ADMIN))
		return false;

	AUTO_CLOSE int fd = perf_open(&least, PERF_SCOPE_SELF, -1);

	return fd == -EACCES;
}

bool perf_is_privileged(void)
{
	return has_capability(CAP_PERFMON) && !is_for_admin_only();
}

/* Intel's any=1 also counts whoever runs on the core's other thread. */
static bool counts_other_threads(const struct tally_event *event)
{
	const struct pmu_format *any = NULL;

	if (!event->pmu || !event->pmu->is_core || event->attr.perf.type != event->pmu->type ||
	    error_discard(pmu_find_format(event->pmu, "any", &any)))
		return false;
	return any && pmu_format_extract(any, attr_config(&event->attr, any->word));
}

static bool insists_on_kernel(const struct tally_event *event)
{
	if (event->privilege_chosen)
		return !event->attr.perf.exclude_kernel;
	return event->pmu && !event->pmu->is_core && event->attr.perf.type >= PERF_TYPE_MAX;
}

/* The most that the event asks for. */
static struct need need_of(const struct tally_event *event, struct perf_scope scope, int code)
{
	const struct perf_event_attr *attr = &event->attr.perf;

	if (code == EPERM && attr->type == PERF_TYPE_TRACEPOINT &&
	    (attr->sample_type & PERF_SAMPLE_RAW))
		return (struct need){ ALLOWS_RAW_TRACEPOINTS, "recording a tracepoint's data" };
	if (scope.pid == -1 || scope.is_cgroup)
		return (struct need){ ALLOWS_CPUS, "counting whole CPUs" };
	if (counts_other_threads(event))
		return (struct need){ ALLOWS_CPUS, "counting a core's other threads (any=1)" };
	if (insists_on_kernel(event))
		return (struct need){ ALLOWS_KERNEL, "counting in the kernel" };
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	    (attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)))
		return (struct need){ ALLOWS_KERNEL, "recording the kernel's branches" };
	return (struct need){ ALLOWS_USER, NULL };
}

static struct tally_error *with_way_in(struct tally_error *error, int level, const char *capability)
{
	return error_with_remedy(error,
				 "as root, run 'sysctl kernel.perf_event_paranoid=%d', or grant %s",
				 level, capability);
}

/* No level opens the PMUs that make probes. */
static struct tally_error *check_probe_pmu(const struct pmu *pmu)
{
	if (pmu && !strcmp(pmu->name, "uprobe") && !has_capability(CAP_SYS_ADMIN))
		return error_with_remedy(denied("only an administrator may make uprobes"),
					 "run as root, or with CAP_SYS_ADMIN");
	if (pmu && !strcmp(pmu->name, "kprobe") && !has_capability(CAP_PERFMON))
		return error_with_remedy(denied("only a privileged user may make kprobes"),
					 "run as root, or with %s",
					 is_for_admin_only() ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
	return NULL;
}

struct tally_error *perf_missing_right(const struct tally_event *event, struct perf_scope scope,
				       int code)
{
	struct need need = need_of(event, scope, code);
	int level;

	TRY(check_probe_pmu(event->pmu));
	if (!perf_paranoid_level(&level))
		return NULL;
	if (is_for_admin_only())
		return with_way_in(
			denied("perf_event_paranoid is %d, which forbids all counting without "
			       "CAP_SYS_ADMIN",
			       level),
			need.level, "CAP_SYS_ADMIN");
	if (!need.what || level <= need.level || has_capability(CAP_PERFMON))
		return NULL;
	return with_way_in(denied("perf_event_paranoid is %d, which forbids %s", level, need.what),
			   need.level, "CAP_PERFMON");
}

struct tally_error *perf_missing_kernel_right(void)
{
	int level = ALLOWS_USER;

	perf_paranoid_level(&level);
	return with_way_in(denied("it happens only in the kernel, and perf_event_paranoid is %d, "
				  "which forbids counting there",
				  level),
			   ALLOWS_KERNEL, "CAP_PERFMON");
}
