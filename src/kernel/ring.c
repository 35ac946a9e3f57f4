#include "kernel/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

int ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = (size_t)getpagesize();
	/* Being writable tells the kernel to wait for the reader rather than overwrite. */
	void *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return errno;
	*ring = (struct ring){ .control = base, .data = (uint8_t *)base + page, .size = size };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	*ring = (struct ring){ 0 };
}

struct tally_error *ring_drain(struct ring *ring, void *spare, record_handler *handler,
			       void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	struct tally_error *error = NULL;

	ring->has_filled |= head - tail > ring->size - MIN(RECORD_SIZE_LIMIT, ring->size / 2);
	while (tail != head && !error) {
		/* Records are whole words, so a header never wraps. */
		size_t offset = tail & (ring->size - 1), room = ring->size - offset;
		const struct perf_event_header *record = (const void *)(ring->data + offset);
		size_t size = record->size;

		if (!size || size % sizeof(uint64_t) || size > MIN(head - tail, ring->size))
			return error_system(EPROTO, "the kernel wrote a record of %zu bytes", size);
		if (size > room) {
			memcpy(spare, record, room);
			memcpy((uint8_t *)spare + room, ring->data, size - room);
			record = spare;
		}
		error = handler(context, record);
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return error;
}
