/* Telling tally about files, maps, names and tasks. Nothing is sent unless it listens. */
#pragma once

#include "soft/message.h"
#include "soft/x86_64/code_map.h"
#include "soft/x86_64/thread.h"

static inline bool report_needs_names(void)
{
	return process.settings.messages || process.settings.profile;
}

/* The number of a file in the session, or 0 if it cannot be had. */
uint32_t report_file(const char *path);
uint32_t report_descriptor(int fd);

/* For new code. It waits until tally has named the file's triggers. */
void report_map(struct thread *thread, const struct region *region);

/* MESSAGE_FORK or MESSAGE_EXIT. */
void report_task(const struct thread *thread, enum message_type type);

void report_name(const struct thread *thread, struct session_thread *record, const char comm[16],
		 bool by_exec);
void report_own_name(const struct thread *thread, bool by_exec);
