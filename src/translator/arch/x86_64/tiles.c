#include "translator/arch/x86_64/tiles.h"

enum {
	GET_SUPPORTED = 0x1021, /* ARCH_GET_XCOMP_SUPP */
	FEATURES_IN_USE = 1,    /* for xgetbv */
};

static uint64_t largest_frame;
static _Atomic bool permitted;

void tiles_start(uint64_t frame_size)
{
	largest_frame = frame_size;
}

static bool are_supported(void)
{
	uint64_t features = 0;

	kernel_call(SYS_arch_prctl, GET_SUPPORTED, &features);
	return features & TILE_DATA_FEATURE;
}

static bool a_signal_stack_is_too_small(pid_t pid)
{
	bool found = false;

	translator_lock();
	for (const struct thread *thread = thread_list; thread; thread = thread->next)
		found |= thread->in_use && thread->pid == pid &&
			 task_of(thread)->signals.stack.ss_size &&
			 task_of(thread)->signals.stack.ss_size < largest_frame;
	translator_unlock();
	return found;
}

long tiles_request(struct thread *thread, const struct call *call)
{
	bool for_tiles = call->args[1] == __builtin_ctz(TILE_DATA_FEATURE);

	if (for_tiles && !permitted && are_supported() && a_signal_stack_is_too_small(thread->pid))
		return -ENOSPC;

	long result = guest_syscall(call);

	if (for_tiles && !result)
		permitted = true;
	return result;
}

bool tiles_allow_signal_stack(uint64_t size)
{
	return !permitted || size > largest_frame;
}

/* The kernel's own frame tells. A fault that the translator raises has had none. */
bool tiles_belong_in_frame(uint64_t features)
{
	uint32_t in_use, high;

	if (!permitted)
		return false;
	__asm__ volatile("xgetbv" : "=a"(in_use), "=d"(high) : "c"(FEATURES_IN_USE));
	return (features | in_use) & TILE_DATA_FEATURE;
}
