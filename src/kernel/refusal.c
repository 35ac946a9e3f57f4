#include "kernel/refusal.h"

#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define denied(...) error_new(TALLY_ERROR_PERMISSION, __VA_ARGS__)
#define AND_MODELS ", and models cycles and misses"

static bool is_hypervisor_pmu(const struct pmu *pmu)
{
	return pmu && (!strcmp(pmu->name, "hv_gpci") || !strcmp(pmu->name, "hv_24x7"));
}

static struct tally_error *forbidden(const struct tally_event *event, struct perf_scope scope,
				     int code)
{
	struct tally_error *error = is_hypervisor_pmu(event->pmu) && code == EPERM
					    ? NULL
					    : perf_missing_right(event, scope, code);

	if (error)
		return error;
	if (is_hypervisor_pmu(event->pmu))
		return error_with_remedy(
			denied("the partition lacks \"Enable Performance Information Collection\""),
			"turn that on in the partition's properties on the HMC");
	if (scope.pid > 0 && !scope.is_cgroup && !perf_is_privileged())
		return error_with_remedy(
			denied("this user may not observe task %d, or not in this way", scope.pid),
			"run as the task's owner, or with CAP_PERFMON");
	return error_with_remedy(denied("the kernel forbids this event, even so privileged"),
				 "look for a security module or kernel lockdown in the audit log");
}

static struct tally_error *no_system_call(void)
{
	if (prctl(PR_GET_SECCOMP) > 0)
		return error_with_remedy(
			denied("a seccomp filter forbids perf_event_open"),
			"allow the call in the sandbox (Docker: --cap-add PERFMON); --soft counts "
			"instructions and branches without it" AND_MODELS);
	return error_with_remedy(error_unsupported("this kernel has no perf_event_open"),
				 "it needs CONFIG_PERF_EVENTS; --soft counts instructions and "
				 "branches without it" AND_MODELS);
}

static struct tally_error *too_many_files(int code)
{
	struct rlimit limit = { 0 };

	if (code == ENFILE || getrlimit(RLIMIT_NOFILE, &limit))
		return error_with_remedy(
			error_new(TALLY_ERROR_SYSTEM, "too many open files in the system"),
			"raise fs.file-max, or count fewer events");
	return error_with_remedy(
		error_new(TALLY_ERROR_SYSTEM, "too many open files: the limit is %llu",
			  (unsigned long long)limit.rlim_cur),
		"each event takes one for every CPU or thread; raise 'ulimit -n', or count fewer");
}

static struct tally_error *bad_breakpoint(const struct perf_event_attr *attr, int code)
{
	if (code == ENOSPC)
		return error_with_remedy(error_unsupported("every debug register is in use"),
					 "watch fewer addresses at once");
	return error_with_remedy(
		error_unsupported("the CPU cannot watch this address, length and access"),
		attr->bp_type == HW_BREAKPOINT_R
			? "x86 cannot watch reads alone: use rw"
			: "use a length of 1, 2, 4 or 8, an address aligned to it, and w, rw or x");
}

static struct tally_error *unsupported(const struct tally_event *event, int code)
{
	const struct pmu *pmu = event->pmu;

	if (!pmu)
		return error_with_remedy(
			error_unsupported("no PMU has type %u", event->attr.perf.type),
			"'tally list' shows the events");
	if (pmu->is_stand_in)
		return error_with_remedy(
			error_unsupported(
				"this machine has no PMU, as is usual in a virtual machine"),
			"turn on the hypervisor's virtual PMU; --soft counts instructions and "
			"branches without one" AND_MODELS);
	if (pmu->type == PERF_TYPE_BREAKPOINT)
		return bad_breakpoint(&event->attr.perf, code);
	if (event->attr.perf.precise_ip)
		return error_with_remedy(
			error_unsupported("%s cannot count this precisely", pmu->name),
			"drop the p modifier, or use P");
	if (code == EINVAL && event->privilege_chosen && !pmu->is_core)
		return error_with_remedy(
			error_unsupported("%s cannot tell privilege levels apart", pmu->name),
			"drop the u, k or h modifier");
	return error_with_remedy(
		error_unsupported("%s %s", pmu->name,
				  code == EINVAL ? "rejects this event's encoding"
						 : "cannot count this event"),
		"'tally list' shows what it has, and 'tally explain' the encoding");
}

static struct tally_error *needs_mem_loads_aux(const struct tally_event *event)
{
	if (!event->pmu || !event->pmu->is_core)
		return unsupported(event, ENODATA);
	return error_with_remedy(
		error_unsupported(
			"this CPU gives the source of a load only while mem-loads-aux counts"),
		"put it first in a group: '{%s/mem-loads-aux/,%s}'", event->pmu->name,
		event->label);
}

static struct tally_error *describe(const struct tally_event *event, struct perf_scope scope,
				    int code)
{
	if ((code == EPERM || code == EACCES || code == ENOSYS) && perf_open_is_filtered())
		return no_system_call();
	if (code == ENOENT && scope.is_cgroup && event->pmu && pmu_is_software(event->pmu))
		return error_with_remedy(
			error_unsupported("the cgroup has no perf_event controller"),
			"enabling any controller in its parent's cgroup.subtree_control brings it "
			"in");
	switch (code) {
	case EACCES:
	case EPERM:
		return forbidden(event, scope, code);
	case EMFILE:
	case ENFILE:
		return too_many_files(code);
	case PERF_ONLY_IN_KERNEL:
		return perf_missing_kernel_right();
	case PERF_GROUP_TOO_LARGE:
		return error_with_remedy(
			error_unsupported("its group is too large for the PMU's counters"),
			"split the group, or make it weak: {...}:W");
	case PERF_BAD_FILTER:
		return error_with_remedy(
			error_input("the kernel rejects the filter '%s'", event->filter),
			"the tracepoint's format file in tracefs names its fields");
	case EBUSY:
		return error_with_remedy(error_unsupported("another program has the PMU to itself"),
					 "stop the other profiler, or wait for it");
	case ENODATA:
		return needs_mem_loads_aux(event);
	case ESRCH:
		return error_input("there is no task %d", scope.pid);
	case ENOMEM:
		return error_no_memory();
	default:
		return unsupported(event, code);
	}
}

struct tally_error *perf_refusal(const struct tally_event *event, struct perf_scope scope, int code)
{
	return error_with_errno(describe(event, scope, code), code);
}
