/* Why the kernel refused a step towards a snapshot, and what to do about it. */
#pragma once

#include "base/error.h"

enum hook {
	HOOK_TRAMPOLINE, /* fentry or fexit */
	HOOK_KPROBE,
	HOOK_UPROBE,
	HOOK_TRACEPOINT,
};

/* `code` is an errno. */
RETURNS_ERROR struct tally_error *explain_load_refusal(enum hook hook, int code);
RETURNS_ERROR struct tally_error *explain_attach_refusal(enum hook hook, int code);
RETURNS_ERROR struct tally_error *explain_ring_refusal(int code);
RETURNS_ERROR struct tally_error *explain_helper_refusal(int code);

/* For a kernel function that neither hook would take. Frees both errors. */
RETURNS_ERROR struct tally_error *explain_both_refusals(struct tally_error *trampoline,
							struct tally_error *kprobe);
