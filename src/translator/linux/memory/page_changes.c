#include "translator/linux/memory/page_changes.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include "translator/core/code_map.h"
#include "translator/core/tool.h"

enum {
	ADVICE_DONTNEED_LOCKED = 24,
	ADVICE_GUARD_INSTALL = 102,
};

static void tell_change(struct page_change change)
{
	TOOLS_TELL(repaged, thread_current(), change);
}

/* Of the pages that these bytes lie in. */
static void tell(enum page_fate fate, uint64_t start, uint64_t size)
{
	if (size)
		tell_change((struct page_change){ fate, page_down(start), page_up(start + size) });
}

/* Zeroes for plain data, which the code map leaves out. */
static struct mapping mapping_at(uint64_t address)
{
	translator_lock();

	const struct mapping *found = code_map_find(address);
	struct mapping mapping = found ? *found : (struct mapping){ 0 };

	translator_unlock();
	return mapping;
}

static enum page_fate fate_of_new_pages(bool of_file, long protection)
{
	return of_file && !(protection & PROT_WRITE) ? PAGES_OF_FILE : PAGES_EMPTIED;
}

static enum page_fate fate_of_new_pages_at(uint64_t address)
{
	struct mapping mapping = mapping_at(address);

	return fate_of_new_pages(mapping.identity, mapping.protection);
}

static void tell_of_break(uint64_t end)
{
	static _Atomic uint64_t known_end;
	uint64_t old_end = atomic_exchange(&known_end, end);

	if (end < old_end)
		tell(PAGES_EMPTIED, end, old_end - end);
}

static void tell_of_mapping(const struct call *call, uint64_t start)
{
	long flags = call->args[3];
	bool populates =
		(flags & MAP_LOCKED) || (flags & (MAP_POPULATE | MAP_NONBLOCK)) == MAP_POPULATE;

	tell(fate_of_new_pages(!(flags & MAP_ANONYMOUS), call->args[2]), start, call->args[1]);
	if (populates && call->args[2] != PROT_NONE)
		tell(PAGES_POPULATED, start, call->args[1]);
}

static void tell_of_remapping(const struct call *call, uint64_t start)
{
	uint64_t origin = call->args[0], size = page_up(call->args[2]);
	uint64_t kept = MIN(page_up(call->args[1]), size);

	if (start != origin)
		tell_change((struct page_change){ PAGES_MOVED, start, start + kept, origin });
	tell(fate_of_new_pages_at(start), start + kept, size - kept);
}

bool advice_empties_pages(int advice)
{
	return advice == MADV_DONTNEED || advice == MADV_REMOVE ||
	       advice == ADVICE_DONTNEED_LOCKED || advice == ADVICE_GUARD_INSTALL;
}

static void tell_of_advice(const struct call *call)
{
	int advice = (int)call->args[2];

	if (advice_empties_pages(advice))
		tell(fate_of_new_pages_at(call->args[0]), call->args[0], call->args[1]);
	else if (advice == MADV_POPULATE_READ || advice == MADV_POPULATE_WRITE)
		tell(PAGES_POPULATED, call->args[0], call->args[1]);
}

static void tell_of_vector(uint64_t address, size_t count, uint64_t bytes)
{
	struct iovec part;

	for (size_t i = 0; i < count && bytes; i++) {
		if (!guest_read(&part, address + i * sizeof(part), sizeof(part)))
			return;
		tell(PAGES_WRITTEN, (uint64_t)part.iov_base, MIN(part.iov_len, bytes));
		bytes -= MIN(part.iov_len, bytes);
	}
}

/* A call that has cut a message short can return its whole length. */
static void tell_of_input(const struct call *call, uint64_t bytes)
{
	struct msghdr message;

	switch (call->number) {
	case SYS_read:
	case SYS_pread64:
	case SYS_recvfrom:
		tell(PAGES_WRITTEN, call->args[1], MIN(bytes, (uint64_t)call->args[2]));
		break;
	case SYS_readv:
	case SYS_preadv:
	case SYS_preadv2:
		tell_of_vector(call->args[1], call->args[2], bytes);
		break;
	case SYS_recvmsg:
		if (guest_read(&message, call->args[1], sizeof(message)))
			tell_of_vector((uint64_t)message.msg_iov, message.msg_iovlen, bytes);
		break;
	case SYS_getrandom:
		tell(PAGES_WRITTEN, call->args[0], bytes);
		break;
	default:
		break;
	}
}

void page_changes_tell(const struct call *call, uint64_t result)
{
	switch (call->number) {
	case SYS_brk:
		tell_of_break(page_up(result));
		break;
	case SYS_mmap:
		tell_of_mapping(call, result);
		break;
	case SYS_munmap:
		tell(PAGES_EMPTIED, call->args[0], call->args[1]);
		break;
	case SYS_mremap:
		tell_of_remapping(call, result);
		break;
	case SYS_shmat:
		tell(PAGES_EMPTIED, result, MAX(mapping_at(result).end, result) - result);
		break;
	case SYS_madvise:
		tell_of_advice(call);
		break;
	case SYS_mlock:
	case SYS_mlock2:
		if (call->number == SYS_mlock || !(call->args[2] & MLOCK_ONFAULT))
			tell(PAGES_POPULATED, call->args[0], call->args[1]);
		break;
	default:
		tell_of_input(call, result);
		break;
	}
}
