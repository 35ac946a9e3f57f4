/* Enabling, reading and closing the kernel's counters. */
#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "kernel/group_read.h"

/* A group cannot be read while a child is half-way through inheriting or dropping it. */
enum {
	FORK_RETRIES = 1000
};

static struct cell *cell_of(const struct kernel_source *kernel, const struct open_group *group,
			    size_t member)
{
	return table_cell(kernel->source.table, group->place,
			  kernel->counters.items[group->first + member].event);
}

static void mark_group(struct kernel_source *kernel, const struct open_group *group,
		       enum cell_state state)
{
	for (size_t i = 0; i < group->count; i++)
		cell_of(kernel, group, i)->state = state;
}

/* When a CPU goes offline its groups come apart, and each member has to be read by itself. */
static void read_scattered(struct kernel_source *kernel, const struct open_group *group)
{
	const uint64_t *words = kernel->buffer.items;

	for (size_t i = 0; i < group->count; i++) {
		struct cell *cell = cell_of(kernel, group, i);
		ssize_t size = read(kernel->counters.items[group->first + i].fd,
				    kernel->buffer.items, kernel->buffer.count * sizeof(*words));

		if (size != (GROUP_HEADER_WORDS + 1) * sizeof(*words)) {
			cell->state = CELL_UNREADABLE;
			continue;
		}
		cell->count = (struct raw_count){ words[GROUP_HEADER_WORDS], words[1], words[2] };
		if (group->on_cpu)
			cell->state = CELL_OFFLINE;
	}
}

bool group_recover(struct kernel_source *kernel, const struct open_group *group, ssize_t size,
		   ssize_t expected)
{
	for (int i = 0; size < 0 && (errno == ECHILD || errno == EINTR) && i < FORK_RETRIES; i++) {
		sched_yield();
		size = read(kernel->counters.items[group->first].fd, kernel->buffer.items,
			    expected);
	}
	if (size <= 0)
		mark_group(kernel, group, size ? CELL_UNREADABLE : CELL_UNPINNED);
	else if (size != expected)
		read_scattered(kernel, group);
	return size == expected;
}

bool group_read_in_user_space(struct kernel_source *kernel, const struct open_group *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (!user_read(kernel->user_reader, kernel->counters.items[group->first + i].page,
			       &cell_of(kernel, group, i)->count))
			return false;
	return true;
}

/* The witness starts later, and stops and is read sooner, so it should show no more time. */
void group_read_pinned(struct kernel_source *kernel, const struct open_group *group)
{
	enum {
		SLACK_DIVISOR = 50
	};
	uint64_t witness[2]; /* value, time enabled */
	bool has_witness = read(group->witness, witness, sizeof(witness)) == sizeof(witness);

	group_read_counters(kernel, group);
	if (has_witness &&
	    cell_of(kernel, group, 0)->count.enabled < witness[1] - witness[1] / SLACK_DIVISOR)
		mark_group(kernel, group, CELL_UNPINNED);
}

static struct tally_error *read_all(struct count_source *source)
{
	kernel_source_read(source);
	return NULL;
}

static bool switch_counter(int fd, bool on)
{
	return fd < 0 || !ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Groups stop in the reverse order, so that each one's stretch lies inside the one before. */
static struct tally_error *enable_all(struct count_source *source, bool enable)
{
	struct kernel_source *kernel = kernel_source_of(source);

	for (size_t i = 0; i < kernel->groups.count; i++) {
		const struct open_group *group =
			&kernel->groups.items[enable ? i : kernel->groups.count - 1 - i];
		int fd = kernel->counters.items[group->first].fd;

		if (!group->at_exec && (!switch_counter(enable ? fd : group->witness, enable) ||
					!switch_counter(enable ? group->witness : fd, enable)))
			return error_system(errno, "cannot %s counting", enable ? "start" : "stop");
	}
	/* Only the first start is the exec's. */
	array_for_each(group, &kernel->groups)
		group->at_exec = false;
	return NULL;
}

void counter_close(struct counter *counter)
{
	user_page_unmap(TAKE(counter->page));
	close_fd(&counter->fd);
}

void kernel_source_retire(struct count_source *source, size_t place)
{
	struct kernel_source *kernel = kernel_source_of(source);

	for (size_t i = kernel->groups.count; i-- && kernel->groups.items[i].place >= place;) {
		struct open_group *group = &kernel->groups.items[i];

		if (group->place != place)
			continue;
		group_read(kernel, group);
		close_fd(&group->witness);
		for (size_t member = 0; member < group->count; member++)
			counter_close(&kernel->counters.items[group->first + member]);
	}
}

static void close_all(struct count_source *source)
{
	struct kernel_source *kernel = kernel_source_of(source);

	array_for_each(counter, &kernel->counters) {
		/*
		 * A forked child has none of the pages, and may have mapped others in their place.
		 */
		if (counter->page && user_reader_was_forked(kernel->user_reader))
			counter->page = NULL;
		counter_close(counter);
	}
	array_for_each(group, &kernel->groups)
		close_fd(&group->witness);
	user_reader_free(kernel->user_reader);
	array_free(&kernel->lessons);
	array_free(&kernel->counters);
	array_free(&kernel->groups);
	array_free(&kernel->buffer);
	free(kernel);
}

struct tally_error *kernel_source_new(struct count_table *table,
				      const struct kernel_options *options,
				      struct count_source **source)
{
	static const struct source_ops ops = { enable_all, read_all, close_all };
	struct kernel_source *kernel = calloc(1, sizeof(*kernel));

	if (!kernel)
		return error_no_memory();
	*kernel = (struct kernel_source){ .source = { &ops, table }, .options = *options };
	*source = &kernel->source;
	TRY(array_resize(&kernel->lessons, table->outcomes.count));
	for (size_t i = 0; i < kernel->lessons.count; i++)
		kernel->lessons.items[i].attr = table->events->events.items[i].attr;
	return NULL;
}
