/* System calls that change mappings. The lock keeps the code map in step with the kernel's. */
#include "translator/linux/memory/calls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "translator/core/cache.h"
#include "translator/core/code_watch.h"
#include "translator/linux/memory/lazy_pages.h"
#include "translator/linux/memory/limits.h"
#include "translator/linux/memory/loader.h"
#include "translator/linux/memory/page_changes.h"
#include "translator/linux/memory/placement.h"
#include "translator/linux/memory/vacancies.h"
#include "translator/linux/paths.h"

enum {
	ACCESS_BITS = PROT_READ | PROT_WRITE | PROT_EXEC
};

long memory_syscall(const struct call *call)
{
	if (!lazy_pages_delay_unmapping())
		return guest_syscall(call);
	translator_unlock();

	long result = guest_syscall(call);

	translator_lock();
	return result;
}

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

static uint32_t identity_of(const struct stat *status)
{
	return (uint32_t)((status->st_ino ^ status->st_dev << 40) * HASH_MULTIPLIER >> 32) | 1;
}

void memory_note_writable_file(int fd)
{
	struct stat status = { 0 };

	if (kernel_call(SYS_fstat, fd, &status) || !S_ISREG(status.st_mode))
		return;
	translator_lock();
	if (code_map_runs_file(identity_of(&status)))
		code_map_distrust_file(identity_of(&status));
	translator_unlock();
}

/* Even a private mapping shows what is written to its file. One with no name is scratch space. */
static void describe_file(struct mapping *mapping, int fd, uint64_t offset)
{
	struct stat status = { 0 };

	kernel_call(SYS_fstat, fd, &status);
	mapping->identity = identity_of(&status);
	mapping->offset = offset;
	mapping->file = file_of_descriptor(fd);
	if ((kernel_call(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		code_map_distrust_file(mapping->identity);
	mapping->unguarded |= !status.st_nlink || code_map_distrusts_file(mapping->identity);
}

static struct mapping mapping_of_mmap(const struct call *call, uint64_t start)
{
	uint64_t end = start + page_up(call->args[1]);
	struct mapping mapping = code_map_anonymous(start, end, (int)call->args[2] & ACCESS_BITS);
	int flags = (int)call->args[3];

	mapping.shared = (flags & MAP_TYPE) != MAP_PRIVATE;
	mapping.anonymous = (flags & MAP_ANONYMOUS) && !mapping.shared;
	mapping.unguarded = mapping.shared || (flags & (MAP_GROWSDOWN | MAP_HUGETLB));
	if (!(flags & MAP_ANONYMOUS))
		describe_file(&mapping, (int)call->args[4], call->args[5]);
	return mapping;
}

static bool is_new_data(const struct call *call)
{
	return (call->args[3] & (MAP_TYPE | MAP_ANONYMOUS | MAP_FIXED)) ==
		       (MAP_PRIVATE | MAP_ANONYMOUS) &&
	       !(call->args[2] & PROT_EXEC);
}

long emulate_mmap(struct thread *thread, struct call *call)
{
	int flags = (int)call->args[3];
	uint64_t address = call->args[0];

	if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) &&
	    is_taken(address, address + call->args[1]))
		return syscall_refuse(thread, OBSTACLE_ADDRESS);
	keep_readable(&call->args[2]);
	translator_lock();

	long result = place_mmap(call);

	if (!kernel_failed(result) && !is_new_data(call))
		code_map_add(mapping_of_mmap(call, result));
	translator_unlock();

	/* One who asks for a mere reservation, as malloc() does for an arena, can do without. */
	if (result == -ENOMEM && !(flags & MAP_NORESERVE))
		limits_note_refusal(call->args[1]);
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

/* 0 if there is no such segment. */
static uint64_t segment_size(long id)
{
	struct shmid_ds status = { 0 };

	kernel_call(SYS_shmctl, id, IPC_STAT, &status);
	return page_up(status.shm_segsz);
}

static void note_attachment(const struct call *call, uint64_t start)
{
	struct mapping mapping =
		code_map_anonymous(start, start + segment_size(call->args[0]),
				   PROT_READ | (call->args[2] & SHM_EXEC ? PROT_EXEC : 0));

	mapping.anonymous = false;
	mapping.shared = mapping.unguarded = true;
	code_map_add(mapping);
}

static void note_change(const struct call *call, uint64_t result)
{
	uint64_t start = call->args[0], size = page_up(call->args[1]);
	const struct mapping *mapping;

	switch (call->number) {
	case SYS_munmap:
		code_map_remove(start, start + size);
		vacancies_give_back(start, size);
		break;
	case SYS_mremap:
		code_map_move(start, size, result, page_up(call->args[2]),
			      call->args[3] & MREMAP_DONTUNMAP);
		break;
	case SYS_shmat:
		note_attachment(call, result);
		break;
	case SYS_shmdt:
		mapping = code_map_find(start);
		if (mapping) {
			vacancies_give_back(start, mapping->end - start);
			code_map_remove(start, mapping->end);
		}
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

	if (!result && (advice == MADV_FREE || advice_empties_pages(advice))) {
		translator_lock();
		code_map_touch(call->args[0], call->args[0] + page_up(call->args[1]));
		translator_unlock();
	}
	return result;
}

static long make_change(const struct call *call)
{
	switch (call->number) {
	case SYS_mremap:
		return place_mremap(call);
	case SYS_shmat:
		return place_shmat(call, segment_size(call->args[0]));
	case SYS_munmap:
	case SYS_shmdt:
		return memory_syscall(call);
	default:
		return guest_syscall(call);
	}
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

	long result = make_change(call);

	if (!kernel_failed(result))
		note_change(call, result);
	else if (protects && result == -ENOMEM)
		note_partial_protection(*call);
	else if (call->number == SYS_mremap && result == -ENOMEM &&
		 (call->args[3] & MREMAP_MAYMOVE))
		limits_note_refusal(call->args[2] - call->args[1]);
	translator_unlock();
	return result;
}
