/* System calls that change mappings. The lock keeps the code map in step with the kernel's. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "soft/x86_64/cache.h"
#include "soft/x86_64/code_watch.h"
#include "soft/x86_64/loader.h"
#include "soft/x86_64/report.h"
#include "soft/x86_64/syscalls.h"

enum {
	ACCESS_BITS = PROT_READ | PROT_WRITE | PROT_EXEC,
	MOVE_KEEPS_OLD = 4, /* MREMAP_DONTUNMAP */
	ADVICE_DONTNEED_LOCKED = 24,
};

static bool is_taken(uint64_t start, uint64_t end)
{
	return cache_overlaps(start, end) || memory_overlaps(start, end);
}

/* With protection keys, code can be executable but unreadable; the translator has to read it. */
static void keep_readable(long *protection)
{
	if (*protection & PROT_EXEC)
		*protection |= PROT_READ;
}

/* Even a private mapping shows what is written to its file. One with no name is scratch space. */
static void describe_file(struct region *region, int fd, uint64_t offset)
{
	struct stat status = { 0 };

	kernel_call(SYS_fstat, fd, &status);
	region->identity =
		(uint32_t)((status.st_ino ^ status.st_dev << 40) * HASH_MULTIPLIER >> 32) | 1;
	region->offset = offset;
	region->file = report_needs_names() ? report_descriptor(fd) : 0;
	if ((kernel_call(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		code_map_distrust_file(region->identity);
	region->unguarded |= !status.st_nlink || code_map_distrusts_file(region->identity);
}

static struct region region_of_mmap(const struct call *call, uint64_t start)
{
	uint64_t end = start + page_up(call->args[1]);
	struct region region = code_map_anonymous(start, end, (int)call->args[2] & ACCESS_BITS);
	int flags = (int)call->args[3];

	region.shared = (flags & MAP_TYPE) != MAP_PRIVATE;
	region.anonymous = (flags & MAP_ANONYMOUS) && !region.shared;
	region.unguarded = region.shared || (flags & (MAP_GROWSDOWN | MAP_HUGETLB));
	if (!(flags & MAP_ANONYMOUS))
		describe_file(&region, (int)call->args[4], call->args[5]);
	return region;
}

long emulate_mmap(struct thread *thread, struct call *call)
{
	int flags = (int)call->args[3];
	uint64_t address = call->args[0];

	if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) &&
	    is_taken(address, address + call->args[1]))
		return syscall_refuse(thread, OBSTACLE_ADDRESS);
	if ((flags & (MAP_TYPE | MAP_ANONYMOUS | MAP_FIXED)) == (MAP_PRIVATE | MAP_ANONYMOUS) &&
	    !(call->args[2] & PROT_EXEC))
		return guest_syscall(call);
	keep_readable(&call->args[2]);
	translator_lock();

	long result = guest_syscall(call);

	if (!kernel_failed(result))
		code_map_add(region_of_mmap(call, result));
	translator_unlock();
	return result;
}

static void note_protection(const struct call *call)
{
	uint64_t start = call->args[0], end = start + page_up(call->args[1]);
	bool stack = call->args[2] & PROT_GROWSDOWN;

	code_map_protect(stack ? MIN(start, stack_floor(start)) : start, end,
			 (int)call->args[2] & ACCESS_BITS, stack);
}

/* mprotect() fails at a hole, but has changed the pages before it. */
static void note_partial_protection(struct call call)
{
	uint64_t mapped = 0, unmapped = page_up(call.args[1]);

	if (!kernel_call(SYS_msync, call.args[0], unmapped, MS_ASYNC))
		return;
	while (unmapped - mapped > PAGE_BYTES) {
		uint64_t middle = page_down(mapped + (unmapped - mapped) / 2);

		if (kernel_call(SYS_msync, call.args[0], middle, MS_ASYNC))
			unmapped = middle;
		else
			mapped = middle;
	}
	call.args[1] = (long)mapped;
	note_protection(&call);
}

static void note_attachment(const struct call *call, uint64_t start)
{
	struct shmid_ds status = { 0 };
	int flags = (int)call->args[2];

	if (kernel_call(SYS_shmctl, call->args[0], IPC_STAT, &status))
		return;

	struct region region = code_map_anonymous(start, start + page_up(status.shm_segsz),
						  PROT_READ | (flags & SHM_EXEC ? PROT_EXEC : 0));

	region.anonymous = false;
	region.shared = region.unguarded = true;
	code_map_add(region);
}

static void note_change(const struct call *call, uint64_t result)
{
	uint64_t start = call->args[0], size = page_up(call->args[1]);
	const struct region *region;

	switch (call->number) {
	case SYS_munmap:
		code_map_remove(start, start + size);
		break;
	case SYS_mremap:
		code_map_move(start, size, result, page_up(call->args[2]),
			      call->args[3] & MOVE_KEEPS_OLD);
		break;
	case SYS_shmat:
		note_attachment(call, result);
		break;
	case SYS_shmdt:
		region = code_map_find(start);
		if (region)
			code_map_remove(start, region->end);
		break;
	default:
		note_protection(call);
		break;
	}
}

static long emulate_madvise(const struct call *call)
{
	int advice = (int)call->args[2];

	prepare_for_kernel_writes(call);

	long result = guest_syscall(call);

	if (!result &&
	    (advice == MADV_DONTNEED || advice == MADV_FREE || advice == ADVICE_DONTNEED_LOCKED)) {
		translator_lock();
		code_map_touch(call->args[0], call->args[0] + page_up(call->args[1]));
		translator_unlock();
	}
	return result;
}

long emulate_memory_change(struct thread *thread, struct call *call)
{
	uint64_t start = call->args[0];
	bool protects = call->number == SYS_mprotect || call->number == SYS_pkey_mprotect;

	if (call->number == SYS_madvise)
		return emulate_madvise(call);
	if (call->number == SYS_munmap && is_taken(start, start + call->args[1]))
		return syscall_refuse(thread, OBSTACLE_ADDRESS);
	if (protects)
		keep_readable(&call->args[2]);

	/* Guarded pages split a mapping, and the kernel will not move the pieces as one. */
	if (call->number == SYS_mremap)
		code_watch_give_up(start, call->args[1]);
	translator_lock();

	long result = guest_syscall(call);

	if (!kernel_failed(result))
		note_change(call, result);
	else if (protects && result == -ENOMEM)
		note_partial_protection(*call);
	translator_unlock();
	return result;
}
