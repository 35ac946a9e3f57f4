/*
 * Reading the kernel's counters. It is inline because, on a CPU with return-stack mitigations, each
 * return that follows a system call is mispredicted, and costs more than all the rest of the work.
 */
#pragma once

#include "kernel/group.h"

/* Deals with a read that did not give `expected` bytes. True if trying again has. */
__attribute__((cold)) bool group_recover(struct kernel_source *kernel,
					 const struct open_group *group, ssize_t size,
					 ssize_t expected);
bool group_read_in_user_space(struct kernel_source *kernel, const struct open_group *group);
void group_read_pinned(struct kernel_source *kernel, const struct open_group *group);

FOLDED void group_read_counters(struct kernel_source *kernel, const struct open_group *group)
{
	const struct counter *counters = &kernel->counters.items[group->first];
	struct cell *cells = table_cell(kernel->source.table, group->place, 0);
	uint64_t *words = kernel->buffer.items;
	size_t count = group->count, first_value = group->group_format ? GROUP_HEADER_WORDS : 0;
	ssize_t expected = (GROUP_HEADER_WORDS + (first_value ? count : 0)) * sizeof(*words);
	ssize_t size = read(counters->fd, words, expected);

	if (size != expected && !group_recover(kernel, group, size, expected))
		return;
	for (size_t i = 0; i < count; i++)
		cells[counters[i].event].count =
			(struct raw_count){ words[first_value + i], words[1], words[2] };
}

FOLDED void group_read(struct kernel_source *kernel, const struct open_group *group)
{
	const struct counter *leader = &kernel->counters.items[group->first];

	if (leader->fd < 0 || (leader->page && group_read_in_user_space(kernel, group)))
		return;
	if (group->witness >= 0)
		group_read_pinned(kernel, group);
	else
		group_read_counters(kernel, group);
}

FOLDED void kernel_source_read(struct count_source *source)
{
	struct kernel_source *kernel = kernel_source_of(source);

	array_for_each(group, &kernel->groups)
		group_read(kernel, group);
}

/* Reads only the group that holds `event`. */
FOLDED void kernel_source_read_event(struct count_source *source, size_t event)
{
	struct kernel_source *kernel = kernel_source_of(source);

	array_for_each(group, &kernel->groups) {
		const struct counter *counters = &kernel->counters.items[group->first];

		if (counters[0].event <= event && event <= counters[group->count - 1].event)
			group_read(kernel, group);
	}
}
