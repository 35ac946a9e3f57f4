/* A thread's memory, from the bottom: shared parts, two stacks, the struct, and private parts. */
#include "translator/core/thread.h"

#include <sys/prctl.h>

#include "translator/core/arch.h"
#include "translator/core/code_watch.h"
#include "translator/core/system.h"

enum {
	STACKS_BYTES = HANDLER_STACK_BYTES + THREAD_STACK_BYTES,
};

struct thread *thread_list;

static size_t private_size = sizeof(struct thread), shared_size;

int32_t thread_reserve(size_t size)
{
	size_t offset = roundup(private_size, THREAD_PART_ALIGNMENT);

	private_size = offset + size;
	return (int32_t)offset;
}

int32_t thread_reserve_shared(size_t size)
{
	shared_size += page_up(size);
	return -(int32_t)(shared_size + STACKS_BYTES);
}

static struct thread *allocate_thread(void)
{
	char *memory = memory_reserve(shared_size + STACKS_BYTES + page_up(private_size));

	if (!memory)
		return NULL;

	struct thread *thread = (void *)(memory + shared_size + STACKS_BYTES);

	system_expect_shared(memory, shared_size);
	thread->next = thread_list;
	thread_list = thread;
	return thread;
}

struct thread *thread_create(void)
{
	struct thread *thread = thread_list;

	while (thread && thread->in_use)
		thread = thread->next;
	if (!thread)
		thread = allocate_thread();
	if (!thread)
		return NULL;
	memset(thread, 0, offsetof(struct thread, in_use));
	thread->self = thread;
	thread->in_use = true;
	return thread;
}

void thread_register(struct thread *thread, uint64_t number)
{
	struct session *shared = process.view.shared;

	if (!number)
		number = ++shared->thread_count;
	if (number > process.view.sizes.thread_limit) {
		thread->record = NULL;
		return;
	}

	struct session_thread *record = &shared->threads[number - 1];

	thread->record = record;
	record->foreign_ids = thread->foreign_ids |= record->foreign_ids;
	record->pid = thread->pid;
	kernel_call(SYS_prctl, PR_GET_NAME, record->comm);
	record->tid = thread->tid;
}

uint64_t thread_number(const struct thread *thread)
{
	return thread->record ? (uint64_t)(thread->record - process.view.shared->threads) + 1 : 0;
}

bool guest_read(void *to, uint64_t address, size_t size)
{
	return guest_copy(to, (const void *)address, size);
}

bool guest_write(uint64_t address, const void *from, size_t size)
{
	return guest_copy((void *)address, from, size) ||
	       (code_watch_give_up(address, size) && guest_copy((void *)address, from, size));
}
