#include "kernel/exec_watch.h"

#include <errno.h>

#include "kernel/perf.h"

enum {
	RING_SIZE = 16 << 10, /* some thirty execs */
};

static const struct perf_event_attr listener = {
	.size = sizeof(listener),
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.sample_type = PERF_SAMPLE_TIME,
	.sample_id_all = true,
	.disabled = true,
	.enable_on_exec = true,
	.exclude_kernel = true,
	.exclude_hv = true,
	.mmap = true,
	.comm = true,
	.task = true,
	.watermark = true,
	.wakeup_watermark = RING_SIZE / 8,
};

static bool listen_on(struct exec_watch *watch, const union event_attr *attr,
		      struct perf_scope scope)
{
	int fd = perf_open(attr, scope, -1);
	size_t index = watch->count;

	if (fd < 0)
		return false;
	watch->count++;
	watch->fds[index] = fd;
	watch->polled[index] = (struct pollfd){ fd, POLLIN };
	return !ring_map(&watch->rings[index], fd, MAX(RING_SIZE, getpagesize()));
}

void exec_watch_open(struct exec_watch *watch, pid_t command, bool inherit, const cpuset *online)
{
	union event_attr attr = { .perf = listener };
	bool works =
		online->count <= EXEC_WATCH_CPU_LIMIT && (watch->spare = malloc(RECORD_SIZE_LIMIT));

	attr.perf.inherit = inherit;
	for (size_t i = 0; works && i < online->count; i++)
		works = listen_on(watch, &attr, (struct perf_scope){ command, online->items[i] });
	if (!works)
		exec_watch_close(watch);
}

static struct tally_error *take_record(void *shedding, const struct perf_event_header *header)
{
	struct record record;

	if (!record_decode(&listener, cursor_over(header, header->size, BYTE_ORDER == BIG_ENDIAN),
			   &record))
		return error_system(EPROTO, "the kernel's record of an exec is malformed");
	return shedding_add(shedding, &record);
}

struct tally_error *exec_watch_drain(struct exec_watch *watch)
{
	bool has_filled = false;

	for (size_t i = 0; i < watch->count; i++) {
		TRY(ring_drain(&watch->rings[i], watch->spare, take_record, &watch->shedding));
		has_filled |= watch->rings[i].has_filled;
		watch->rings[i].has_filled = false;
		/* An event that no task has any more would end every sleep at once. */
		if (watch->polled[i].revents & (POLLHUP | POLLERR))
			watch->polled[i].fd = -1;
	}
	return shedding_end_round(&watch->shedding, has_filled);
}

/* The second pass lets through what the first has found. */
struct tally_error *exec_watch_read(struct exec_watch *watch)
{
	TRY(exec_watch_drain(watch));
	return exec_watch_drain(watch);
}

void exec_watch_close(struct exec_watch *watch)
{
	for (; watch->count; watch->count--) {
		ring_unmap(&watch->rings[watch->count - 1]);
		close(watch->fds[watch->count - 1]);
	}
	free(TAKE(watch->spare));
	shedding_free(&watch->shedding);
}
