#include "kernel/bpf/refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>

#include "kernel/rights.h"

#define USE_SOFT "--soft covers user functions and crashes"

/* The kernel's own "not supported", which leaks out of BPF and has no name in libc. */
enum {
	KERNEL_ENOTSUPP = 524
};

static const char *const hook_names[] = {
	[HOOK_TRAMPOLINE] = "fentry or fexit",
	[HOOK_KPROBE] = "kprobe",
	[HOOK_UPROBE] = "uprobe",
	[HOOK_TRACEPOINT] = "tracepoint",
};

static struct tally_error *refusal(enum tally_error_kind kind, int code, const char *cause,
				   const char *remedy)
{
	return error_with_remedy(error_with_errno(error_new(kind, "%s", cause), code), "%s",
				 remedy);
}

static struct tally_error *not_permitted(int code, const char *what)
{
	bool is_policy = perf_is_privileged() && has_capability(CAP_BPF);
	struct tally_error *error =
		error_new(TALLY_ERROR_PERMISSION,
			  is_policy ? "the kernel refuses %s even to a privileged user"
				    : "only a privileged user may use %s",
			  what);

	return error_with_remedy(
		error_with_errno(error, code),
		is_policy ? "look for kernel lockdown, a security module, or a container's "
			    "limits; " USE_SOFT
			  : "run as root, or with CAP_BPF and CAP_PERFMON, and for a user function "
			    "CAP_SYS_ADMIN; " USE_SOFT);
}

struct tally_error *explain_load_refusal(enum hook hook, int code)
{
	bool is_trampoline = hook == HOOK_TRAMPOLINE;

	if (code == EPERM)
		return not_permitted(code,
				     is_trampoline ? "fentry and fexit programs" : "BPF tracing");
	if (code == ENOSYS)
		return refusal(TALLY_ERROR_UNSUPPORTED, code, "this kernel has no BPF",
			       "use one built with CONFIG_BPF_SYSCALL; " USE_SOFT);
	if (is_trampoline && (code == ESRCH || code == ENOENT))
		return refusal(
			TALLY_ERROR_UNSUPPORTED, code,
			"the kernel's BTF does not describe the function",
			"use a kernel built with CONFIG_DEBUG_INFO_BTF, or another function");
	return error_with_remedy(
		error_with_errno(error_unsupported("the kernel rejects the %s program: %s",
						   hook_names[hook], strerror(code)),
				 code),
		"hardware snapshots need Linux 5.16 with CONFIG_BPF_EVENTS; " USE_SOFT);
}

static struct tally_error *explain_missing_hook(enum hook hook)
{
	if (hook == HOOK_KPROBE && access("/sys/bus/event_source/devices/kprobe", F_OK))
		return refusal(TALLY_ERROR_UNSUPPORTED, ENOENT, "this kernel has no kprobes",
			       "use a kernel built with CONFIG_KPROBE_EVENTS");
	if (hook == HOOK_UPROBE && access("/sys/bus/event_source/devices/uprobe", F_OK))
		return refusal(TALLY_ERROR_UNSUPPORTED, ENOENT, "this kernel has no uprobes",
			       "use a kernel built with CONFIG_UPROBE_EVENTS, or --soft");
	return NULL;
}

struct tally_error *explain_attach_refusal(enum hook hook, int code)
{
	bool is_unsupported = code == KERNEL_ENOTSUPP || code == EOPNOTSUPP;

	TRY(explain_missing_hook(hook));
	if (hook == HOOK_UPROBE && code == EACCES && !has_capability(CAP_SYS_ADMIN))
		return refusal(TALLY_ERROR_PERMISSION, code,
			       "only an administrator may make uprobes",
			       "run as root, or with CAP_SYS_ADMIN; " USE_SOFT);
	if (code == EPERM || code == EACCES)
		return not_permitted(code,
				     hook == HOOK_TRAMPOLINE ? "fentry and fexit hooks" : "probes");
	if (hook == HOOK_TRAMPOLINE && is_unsupported)
		return refusal(TALLY_ERROR_UNSUPPORTED, code, "this kernel has no BPF trampolines",
			       "use a kernel built with CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS");
	if (hook == HOOK_KPROBE && code == EADDRNOTAVAIL)
		return refusal(TALLY_ERROR_UNSUPPORTED, code,
			       "several kernel functions have that name", "choose its caller");
	if (hook == HOOK_KPROBE && (code == EINVAL || code == ENOENT))
		return refusal(TALLY_ERROR_UNSUPPORTED, code,
			       "the kernel allows no kprobe on that function", "choose its caller");
	if (hook == HOOK_UPROBE && is_unsupported)
		return refusal(TALLY_ERROR_UNSUPPORTED, code,
			       "the kernel cannot put a uprobe on the function's first instruction",
			       "use --soft");
	return error_system(code, "cannot attach the %s program", hook_names[hook]);
}

struct tally_error *explain_ring_refusal(int code)
{
	struct tally_error *error = error_system(code, "cannot open the rings for snapshots");

	if (code == EPERM)
		return error_with_remedy(error, "raise 'ulimit -l' or kernel.perf_event_mlock_kb");
	if (code == EMFILE)
		return error_with_remedy(error,
					 "raise 'ulimit -n': each CPU takes two descriptors");
	return error;
}

struct tally_error *explain_helper_refusal(int code)
{
	if (code != ENOENT)
		return error_system(code, "the kernel could not read the branch record");
	return refusal(TALLY_ERROR_UNSUPPORTED, code,
		       "the kernel cannot take a snapshot of this CPU's branches",
		       "that takes Intel's LBR, or AMD's LbrExtV2 (Zen 4 and later); " USE_SOFT);
}

struct tally_error *explain_both_refusals(struct tally_error *trampoline,
					  struct tally_error *kprobe)
{
	const char *first = tally_error_remedy(trampoline), *second = tally_error_remedy(kprobe);
	struct tally_error *error =
		error_new(tally_error_get_kind(kprobe), "%s, and %s",
			  tally_error_message(trampoline), tally_error_message(kprobe));

	if (first && second)
		error = error_with_remedy(error, "for kprobes, %s; for fentry and fexit, %s",
					  second, first);
	else if (first || second)
		error = error_with_remedy(error, "%s", first ?: second);
	tally_error_free(trampoline);
	tally_error_free(kprobe);
	return error;
}
