#include "translator/linux/memory/placement.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include "translator/linux/memory/calls.h"
#include "translator/linux/memory/layout.h"
#include "translator/linux/memory/vacancies.h"

/* Huge pages need their alignment. */
static uint64_t find_place(uint64_t size, bool of_file)
{
	bool huge = size >= HUGE_PAGE_BYTES && (of_file || size % HUGE_PAGE_BYTES == 0);

	return size ? vacancies_find(size, huge ? HUGE_PAGE_BYTES : PAGE_BYTES) : 0;
}

static long note_taken(long result, uint64_t size)
{
	if (!kernel_failed(result))
		vacancies_take(result, size);
	return result;
}

/* Also after any failure, so that the error is the one for the call as the program made it. */
static long leave_to_kernel(const struct call *call, uint64_t size)
{
	long result = memory_syscall(call);

	if (!kernel_failed(result))
		layout_note_slip();
	return note_taken(result, size);
}

/* A place that proves to be in use stays taken, so that the next call finds another. */
static long map_in_gap(struct call call, uint64_t size)
{
	call.args[0] = (long)find_place(size, !(call.args[3] & MAP_ANONYMOUS));
	call.args[3] |= MAP_FIXED_NOREPLACE;
	if (!call.args[0])
		return -ENOMEM;
	vacancies_take(call.args[0], size);

	long result = memory_syscall(&call);

	if (kernel_failed(result) && result != -EEXIST)
		vacancies_give_back(call.args[0], size);
	return result;
}

long place_mmap(const struct call *call)
{
	uint64_t hint = page_down(call->args[0]), size = page_up(call->args[1]);
	int flags = (int)call->args[3];
	long result;

	if (!layout_is_fixed() || (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)))
		return note_taken(memory_syscall(call), size);
	if (flags & (MAP_32BIT | MAP_GROWSDOWN | MAP_HUGETLB))
		return leave_to_kernel(call, size);
	if (hint) {
		result = memory_syscall(call);
		if (kernel_failed(result) || (uint64_t)result == hint || !arch_is_address(hint))
			return note_taken(result, size);
		kernel_call(SYS_munmap, result, size);
	}
	result = map_in_gap(*call, size);
	return kernel_failed(result) ? leave_to_kernel(call, size) : result;
}

/* MREMAP_FIXED replaces what is there, so the place is first made sure of. */
static long move_to_gap(struct call call, uint64_t size)
{
	struct call reserve = { { 0, (long)size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1 },
				SYS_mmap };
	long place = map_in_gap(reserve, size);

	if (kernel_failed(place))
		return place;
	call.args[3] |= MREMAP_FIXED;
	call.args[4] = place;

	long result = memory_syscall(&call);

	if (kernel_failed(result)) {
		kernel_call(SYS_munmap, place, size);
		vacancies_give_back(place, size);
	}
	return result;
}

static long resize_or_move(const struct call *call, uint64_t size)
{
	struct call in_place = *call;
	long result = -ENOMEM;

	in_place.args[3] &= ~MREMAP_MAYMOVE;
	if (call->args[1] && !(call->args[3] & MREMAP_DONTUNMAP))
		result = memory_syscall(&in_place);
	if (result != -ENOMEM)
		return result;
	result = move_to_gap(*call, size);
	return kernel_failed(result) ? leave_to_kernel(call, size) : result;
}

long place_mremap(const struct call *call)
{
	uint64_t size = page_up(call->args[2]);
	bool may_go_anywhere = (call->args[3] & (MREMAP_MAYMOVE | MREMAP_FIXED)) == MREMAP_MAYMOVE;
	long result = layout_is_fixed() && may_go_anywhere ? resize_or_move(call, size)
							   : memory_syscall(call);

	if (!kernel_failed(result) && !(call->args[3] & MREMAP_DONTUNMAP))
		vacancies_give_back(call->args[0], call->args[1]);
	return note_taken(result, size);
}

long place_shmat(const struct call *call, uint64_t size)
{
	struct call placed = *call;

	if (!layout_is_fixed() || call->args[1] || (call->args[2] & SHM_REMAP))
		return note_taken(memory_syscall(call), size);
	placed.args[1] = (long)find_place(size, true);

	long result = placed.args[1] ? memory_syscall(&placed) : -ENOMEM;

	return kernel_failed(result) ? leave_to_kernel(call, size) : note_taken(result, size);
}
