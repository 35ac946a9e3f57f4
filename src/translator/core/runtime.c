#include "translator/core/runtime.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include "translator/core/arch.h"
#include "translator/core/system.h"

/* Far from the libraries, so that what tally is asked to measure does not move them. */
#define OWN_MEMORY_START UINT64_C(0x566000000000)

enum {
	SMALL_START_BYTES = 384 << 10,
	LOCK_SPINS = 200,
};

enum lock_state {
	LOCK_FREE,
	LOCK_HELD,
	LOCK_AWAITED,
};

struct process process;

static _Atomic uint64_t own_memory_end = OWN_MEMORY_START;
static _Atomic uint32_t lock_word;
static const struct thread *lock_owner;

void *memory_map(uint64_t hint, size_t size, int protection)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | system_mapping_flags();

	process.private_bytes += size;
	system_follow_memory();

	long address = kernel_call(SYS_mmap, hint, size, protection, flags, -1, 0);

	if (kernel_failed(address)) {
		process.private_bytes -= size;
		system_follow_memory();
		return NULL;
	}
	kernel_call(SYS_madvise, address, size, MADV_NOHUGEPAGE);
	return (void *)address;
}

void *memory_reserve(size_t size)
{
	return memory_map(atomic_fetch_add(&own_memory_end, page_up(size)), size,
			  PROT_READ | PROT_WRITE);
}

void memory_release(void *memory, size_t size)
{
	if (!memory || kernel_call(SYS_munmap, memory, size))
		return;
	process.private_bytes -= size;
	system_follow_memory();
}

bool memory_overlaps(uint64_t start, uint64_t end)
{
	uint64_t session = (uint64_t)process.view.shared;

	return (start < own_memory_end && end > OWN_MEMORY_START) ||
	       (start < session + session_size(process.view.sizes) && end > session) ||
	       (start <= (uint64_t)&process && end > (uint64_t)&process);
}

void *memory_prefer_huge_pages(void *memory, size_t size)
{
	uint64_t end = (uint64_t)memory + size;
	uint64_t huge = roundup((uint64_t)memory + SMALL_START_BYTES, HUGE_PAGE_BYTES);

	if (huge < end)
		kernel_call(SYS_madvise, huge, end - huge, MADV_HUGEPAGE);
	return (void *)(huge - SMALL_START_BYTES);
}

void *memory_reserve_growing(size_t size)
{
	void *memory = memory_reserve(size + HUGE_PAGE_BYTES);

	return memory ? memory_prefer_huge_pages(memory, size + HUGE_PAGE_BYTES) : NULL;
}

static bool try_lock(void)
{
	uint32_t expected = LOCK_FREE;

	return lock_word == LOCK_FREE &&
	       atomic_compare_exchange_strong(&lock_word, &expected, LOCK_HELD);
}

void translator_lock(void)
{
	bool held = try_lock();

	for (int i = 0; !held && i < LOCK_SPINS; i++) {
		arch_relax();
		held = try_lock();
	}
	while (!held && atomic_exchange(&lock_word, LOCK_AWAITED) != LOCK_FREE)
		kernel_call(SYS_futex, &lock_word, FUTEX_WAIT_PRIVATE, LOCK_AWAITED);
	lock_owner = thread_current();
}

void translator_unlock(void)
{
	lock_owner = NULL;
	if (atomic_exchange(&lock_word, LOCK_FREE) == LOCK_AWAITED)
		kernel_call(SYS_futex, &lock_word, FUTEX_WAKE_PRIVATE, 1);
}

void translator_unlock_for(const struct thread *thread)
{
	if (lock_owner == thread)
		translator_unlock();
}

void translator_abort(const char *cause)
{
	const char *const parts[] = { "tally-soft: ", cause, "\n" };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		kernel_call(SYS_write, STDERR_FILENO, parts[i], strlen(parts[i]));
	for (;;)
		kernel_call(SYS_exit_group, EXIT_TRANSLATOR_FAILED);
}
