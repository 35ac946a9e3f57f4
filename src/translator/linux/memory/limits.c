#include "translator/linux/memory/limits.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "translator/core/system.h"
#include "translator/linux/memory/layout.h"

#define AMPLE_ROOM (UINT64_C(2) << 30) /* for tables of the full size */

enum kind {
	DATA,
	SPACE,
	KIND_COUNT,
};

static const int resources[KIND_COUNT] = { RLIMIT_DATA, RLIMIT_AS };

static struct {
	struct memory_limit *at_start; /* until there is a thread */
	uint64_t scarce[KIND_COUNT];   /* a hard limit that leaves little room, or 0 */
	bool apply;
} limits;

static struct memory_limit *known_limits(void)
{
	return limits.at_start ?: task_of(thread_current())->view->limits;
}

static struct rlimit real_limit(enum kind kind)
{
	struct rlimit real = { RLIM_INFINITY, RLIM_INFINITY };

	kernel_call(SYS_prlimit64, 0, resources[kind], NULL, &real);
	return real;
}

static long set_real_limit(enum kind kind, rlim_t soft, rlim_t hard)
{
	struct rlimit real = { MIN(soft, hard), hard };

	return kernel_call(SYS_prlimit64, 0, resources[kind], &real, NULL);
}

static rlim_t raised(rlim_t limit, enum kind kind)
{
	uint64_t allowance = kind == SPACE         ? process.private_bytes + process.other_bytes
			     : limits.scarce[DATA] ? 0
						   : process.private_bytes;

	return limit + MIN(allowance, RLIM_INFINITY - limit);
}

/* Another thread may have reserved more in the meantime. */
static void follow(enum kind kind, rlim_t soft)
{
	rlim_t hard = real_limit(kind).rlim_max, set;

	do {
		set = raised(soft, kind);
		set_real_limit(kind, set, hard);
	} while (set != raised(soft, kind));
}

void system_follow_memory(void)
{
	for (enum kind kind = DATA; limits.apply && kind < KIND_COUNT; kind++)
		if (known_limits()[kind].is_set)
			follow(kind, known_limits()[kind].soft);
}

void limits_start(struct memory_limit known[2])
{
	limits.at_start = known;
	for (enum kind kind = DATA; kind < KIND_COUNT; kind++) {
		struct rlimit real = real_limit(kind);

		if (!known[kind].is_set && real.rlim_cur != RLIM_INFINITY)
			known[kind] = (struct memory_limit){ true, real.rlim_cur, real.rlim_max };
		if (!known[kind].is_set)
			continue;
		limits.apply = true;
		if (real.rlim_max < RLIM_INFINITY / 2 &&
		    real.rlim_max - MIN(known[kind].soft, real.rlim_max) < AMPLE_ROOM)
			limits.scarce[kind] = real.rlim_max;
	}
}

void limits_adopt(struct thread *thread)
{
	memcpy(task_of(thread)->view->limits, limits.at_start,
	       sizeof(task_of(thread)->view->limits));
	limits.at_start = NULL;
}

/* Shared memory is no data to the kernel. */
void system_expect_shared(void *memory, size_t size)
{
	process.other_bytes += size;
	process.private_bytes -= size;
	if (limits.apply)
		kernel_call(SYS_mprotect, memory, size, PROT_NONE);
	system_follow_memory();
}

uint64_t system_scarce_space(void)
{
	return limits.scarce[SPACE] ?: UINT64_MAX;
}

/* The kernel does not take a stack for data. */
int system_mapping_flags(void)
{
	return limits.scarce[DATA] ? MAP_GROWSDOWN : 0;
}

/* The hard limit keeps the allowance, since it could not be raised again after a failed exec. */
void limits_hand_over(bool new_space)
{
	for (enum kind kind = DATA; limits.apply && kind < KIND_COUNT; kind++) {
		struct memory_limit known = known_limits()[kind];

		if (known.is_set)
			set_real_limit(kind, new_space ? known.soft : raised(known.soft, kind),
				       MIN(real_limit(kind).rlim_max, raised(known.hard, kind)));
	}
}

static bool has_room_for(uint64_t size)
{
	long probe = layout_reserve(0, size, 0);

	return !kernel_failed(probe) && !kernel_call(SYS_munmap, probe, size);
}

void limits_note_refusal(uint64_t size)
{
	if (!limits.apply || !known_limits()[SPACE].is_set)
		return;

	rlim_t due = raised(known_limits()[SPACE].soft, SPACE);
	uint64_t withheld = due - MIN(due, real_limit(SPACE).rlim_cur);

	if (withheld && (size <= withheld || has_room_for(size - withheld)))
		process.view.shared->obstacles[OBSTACLE_HARD_LIMIT]++;
}

/* Only the kernel knows who may raise a hard limit, so it is asked to, if only by a byte. */
static long raise_hard_limit(enum kind kind, rlim_t wanted)
{
	struct rlimit real = real_limit(kind);

	if (wanted <= real.rlim_max)
		set_real_limit(kind, real.rlim_cur, real.rlim_max - 1);
	return set_real_limit(kind, real.rlim_cur, MAX(wanted, real.rlim_max));
}

static long set_limit(enum kind kind, struct rlimit old, struct rlimit wanted)
{
	if (wanted.rlim_cur > wanted.rlim_max)
		return -EINVAL;

	long result = wanted.rlim_max > old.rlim_max ? raise_hard_limit(kind, wanted.rlim_max) : 0;

	if (result)
		return result;
	known_limits()[kind] = (struct memory_limit){ true, wanted.rlim_cur, wanted.rlim_max };
	limits.apply = true;
	follow(kind, wanted.rlim_cur);
	return 0;
}

long emulate_limit(struct thread *thread, const struct call *call)
{
	bool both = call->number == SYS_prlimit64;
	int resource = (int)call->args[both];
	uint64_t new_address = both                            ? call->args[2]
			       : call->number == SYS_setrlimit ? call->args[1]
							       : 0;
	uint64_t old_address = both                            ? call->args[3]
			       : call->number == SYS_getrlimit ? call->args[1]
							       : 0;
	pid_t pid = both ? (pid_t)call->args[0] : 0;

	if ((resource != RLIMIT_AS && resource != RLIMIT_DATA) || (pid && pid != thread->pid))
		return guest_syscall(call);

	enum kind kind = resource == RLIMIT_AS ? SPACE : DATA;
	struct memory_limit *known = &task_of(thread)->view->limits[kind];
	struct rlimit wanted, old = { known->soft, known->hard };
	long result = known->is_set ? 0 : kernel_call(SYS_prlimit64, 0, resource, NULL, &old);

	if (!result && new_address)
		result = guest_read(&wanted, new_address, sizeof(wanted))
				 ? set_limit(kind, old, wanted)
				 : -EFAULT;
	if (!result && old_address && !guest_write(old_address, &old, sizeof(old)))
		return -EFAULT;
	return result;
}
