#include "rights.h"

#include <linux/capability.h>

enum {
	ANY_THREAD = 1 << 21
};

static bool user_has(unsigned capability)
{
	return script_get()->capabilities >> capability & 1;
}

static int highest_level(const struct scripted_pmu *pmu, const struct perf_event_attr *attr,
			 pid_t pid)
{
	uint64_t branches =
		attr->sample_type & PERF_SAMPLE_BRANCH_STACK ? attr->branch_sample_type : 0;

	if (pid == -1 ||
	    (pmu && pmu->is_core && attr->type == pmu->type && (attr->config & ANY_THREAD)))
		return 0;
	if (!attr->exclude_kernel ||
	    (branches & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)))
		return 1;
	return 2;
}

bool rights_allow(const struct scripted_pmu *pmu, const struct perf_event_attr *attr, pid_t pid)
{
	const struct script *script = script_get();

	if (!script->has_user || user_has(CAP_SYS_ADMIN))
		return true;
	if (script->paranoid > 2)
		return false;
	return user_has(CAP_PERFMON) || script->paranoid <= highest_level(pmu, attr, pid);
}
