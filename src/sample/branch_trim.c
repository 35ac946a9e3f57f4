#include "sample/branch_trim.h"

static bool is_inside(const struct trim_site *site, uint64_t address)
{
	return address >= site->start && address < site->end;
}

/* A call may skip the first instruction, if that is only a landing pad. */
static bool enters(const struct trim_site *site, const struct branch_entry *branch)
{
	return branch->to == site->start ||
	       (is_inside(site, branch->to) && !is_inside(site, branch->from));
}

static size_t count_until_entry(const struct trim_site *site, const struct branch_entry *branches,
				size_t count)
{
	size_t wasted = 0;

	while (wasted < count && !enters(site, &branches[wasted]))
		wasted++;
	return wasted;
}

/*
 * The tracer calls ordinary functions too, so its branches end with the oldest that is known to be
 * its own. What is left between that and the function is a tail call or a return thunk.
 */
static size_t count_until_return(const struct trim_site *site, const struct branch_entry *branches,
				 const bool *from_tracer, size_t count)
{
	size_t wasted = 0;

	for (size_t i = 0; i < count && !is_inside(site, branches[i].from); i++)
		if (from_tracer[i])
			wasted = i + 1;
	return wasted;
}

static size_t count_until_user_code(const struct branch_entry *branches, const bool *from_tracer,
				    size_t count)
{
	size_t wasted = 0;

	while (wasted < count && (from_tracer[wasted] || is_kernel_address(branches[wasted].from) ||
				  is_kernel_address(branches[wasted].to)))
		wasted++;
	return wasted;
}

size_t branches_wasted(const struct trim_site *site, const struct branch_entry *branches,
		       const bool *from_tracer, size_t count)
{
	if (site->rule == TRIM_AT_ENTRY)
		return count_until_entry(site, branches, count);
	if (site->rule == TRIM_AT_KERNEL_RETURN)
		return count_until_return(site, branches, from_tracer, count);
	return count_until_user_code(branches, from_tracer, count);
}

bool is_tracer_function(const char *name)
{
	static const char *const marks[] = { "bpf_prog_",
					     "bpf_trampoline_",
					     "bpf_tramp_",
					     "branch_snapshot",
					     "snapshot_branch_stack",
					     "snapshot_arch_branch_stack",
					     "trace_call_bpf",
					     "kprobe",
					     "kretprobe",
					     "rethook" };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (strstr(name, marks[i]))
			return true;
	return false;
}
