/* Reading ahead in the program, to choose what to translate together. Under the lock. */
#pragma once

#include "soft/x86_64/decoder.h"
#include "soft/x86_64/signals.h"

enum {
	RUN_LIMIT = 96
};

struct fetched {
	uint64_t pc;
	uint64_t target;   /* of a direct branch, or of an indirect one that is followed */
	uint8_t bytes[32]; /* twice what is needed, so that any part can be copied in one piece */
	struct instruction is;
	bool starts_block;
};

struct run {
	size_t count;
	bool checked; /* it may change unseen, so each block compares its bytes before it runs */
	struct fetched items[RUN_LIMIT];
};

/* Why the first instruction cannot be run from the cache. */
struct refusal {
	enum obstacle obstacle;
	struct fault fault; /* if there is no obstacle */
};

/* With `alone`, the run is one block, and no trigger fires at its start. */
bool run_read(struct run *run, uint64_t pc, bool alone, struct refusal *refusal);

/* The address that an operand relative to %rip names. */
static inline uint64_t operand_address(const struct fetched *item)
{
	int32_t displacement;

	memcpy(&displacement, item->bytes + item->is.modrm_at + 1, sizeof(displacement));

	uint64_t address = item->pc + item->is.length + (uint64_t)(int64_t)displacement;

	return item->is.short_address ? (uint32_t)address : address;
}

static inline bool is_call(uint8_t branch)
{
	return branch == PERF_BR_CALL || branch == PERF_BR_IND_CALL;
}

static inline bool is_indirect(uint8_t branch)
{
	return branch == PERF_BR_IND || branch == PERF_BR_IND_CALL || branch == PERF_BR_RET;
}

static inline bool is_emulated(enum form form)
{
	return form >= FORM_SYSCALL && form <= FORM_HOOK;
}
