/* Reading one's own hardware counters without a system call, on x86-64 and arm64. */
#pragma once

#include "target/count_table.h"

/* Remembers which thread, of which process, owns the counters: no other may read them so. */
struct user_reader;

/* For the calling thread. NULL if that cannot be arranged; read(2) then does the work. */
struct user_reader *user_reader_new(void);
bool user_reader_was_forked(const struct user_reader *reader);
void user_reader_free(struct user_reader *reader);

bool user_read_suits(const struct tally_event *event);

/* Asks for user-space access, on PMUs that give it only on request. */
void user_read_request(const struct tally_event *event, union event_attr *attr);

/* NULL on failure, which unmapping and reading both take. */
struct perf_event_mmap_page *user_page_map(int fd);
void user_page_unmap(struct perf_event_mmap_page *page);

/* False if the kernel does not allow it just now, as when the event is off its counter. */
bool user_read(const struct user_reader *reader, const volatile struct perf_event_mmap_page *page,
	       struct raw_count *count);
