/* What translated processes send to tally through the session's stream. */
#pragma once

#include <linux/perf_event.h>

#include "soft/abi/session.h"

enum message_type {
	MESSAGE_PADDING, /* fills the end of the buffer; only `size` and `type` are there */
	MESSAGE_MAP,
	MESSAGE_NAME,
	MESSAGE_FORK,
	MESSAGE_EXIT,
	MESSAGE_SAMPLE,
	MESSAGE_SNAPSHOT,
	MESSAGE_QUESTION,
};

enum {
	MESSAGE_SIZE_LIMIT = 128 << 10,
	MESSAGE_REGISTER_COUNT = 24,
};

struct message {
	uint32_t size; /* in all; a multiple of 8 */
	uint32_t type;
	pid_t pid;
	pid_t tid;
	uint64_t time;
	uint64_t cpu;
};

struct map_message {
	struct message header;
	uint64_t address;
	uint64_t length;
	uint64_t offset;
	uint32_t file;
	uint32_t protection;
	uint64_t flags;
};

struct name_message {
	struct message header;
	char comm[16];
	uint64_t by_exec;
};

/* A fork or an exit. */
struct task_message {
	struct message header;
	pid_t parent_pid;
	pid_t parent_tid;
};

/* The call chain, the branches (as struct perf_branch_entry) and the stack follow. */
struct sample_message {
	struct message header;
	uint32_t sampler;
	uint32_t chain_count;
	uint32_t branch_count;
	uint32_t stack_size;
	uint64_t ip;
	uint64_t period;
	uint64_t registers[MESSAGE_REGISTER_COUNT]; /* in the order of enum perf_event_x86_regs */
	uint64_t counts[SOFT_EVENT_COUNT];
};

struct snapshot_message {
	struct message header;
	uint64_t ip;
	uint32_t signal;
	uint32_t tag;
	struct perf_branch_entry branches[];
};

/* Asks for a file's triggers. */
struct question_message {
	struct message header;
	uint64_t file;
};
