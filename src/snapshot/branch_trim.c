#include "snapshot/branch_trim.h"

enum {
	LONGEST_RUN = 4096 /* bytes without a taken branch, where no function's end bounds them */
};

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

/* The kernel's entry code falls through from one symbol to the next. */
static bool runs_into(uint64_t target, const struct landing *landing, uint64_t address)
{
	if (address < target)
		return false;
	if (address < landing->function_end)
		return true;
	return (!landing->function_end || is_kernel_address(target)) &&
	       address - target < LONGEST_RUN;
}

static bool leads_to(const struct branch_entry *older, const struct landing *landing,
		     const struct branch_entry *newer)
{
	bool is_repeat = older->from == newer->from && older->to == newer->to;

	/* A record of user space shows a visit to the kernel only by the way back. */
	if (is_kernel_address(newer->from) && !is_kernel_address(older->to))
		return !is_repeat && runs_into(older->to, landing, newer->to);
	return runs_into(older->to, landing, newer->from);
}

/* A uprobe that was passed earlier took the thread through the tracer's page, and back. */
static bool is_detour(const struct branch_entry *newer, const struct landing newer_and_older[2])
{
	return is_kernel_address(newer->from) &&
	       newer_and_older[0].in_tracer != newer_and_older[1].in_tracer;
}

size_t branches_on_one_path(const struct branch_entry *branches, const struct landing *landings,
			    size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (!is_detour(&branches[i - 1], &landings[i - 1]) &&
		    !leads_to(&branches[i], &landings[i], &branches[i - 1]))
			return i;
	}
	return count;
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
