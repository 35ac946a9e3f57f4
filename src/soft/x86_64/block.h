/*
 * A block is a straight piece of the program that is counted as one. Blocks that fall through into
 * each other make a run, which is translated and thrown away as a whole.
 */
#pragma once

#include "soft/x86_64/thread.h"
#include "soft/x86_64/vdso.h"

enum {
	BLOCK_STEP_LIMIT = 32,
	BLOCK_MARK_LIMIT = 160,
};

/* One of the program's instructions. */
struct step {
	int32_t offset; /* from the block's pc; a block may go on through a jump or a call */
	uint8_t length;
	uint8_t branch; /* a PERF_BR_*, or 0 */
	bool loads;
	bool stores;
};

/* Where the program stands. */
enum stance {
	BEFORE_STEP,
	AT_NEXT,     /* past the last step, having fallen through */
	AT_TARGET,   /* past the last step, having branched */
	AT_REGISTER, /* the same for an indirect branch, whose target is in TARGET */
};

/*
 * The program's state from one point of the translated code to the next mark. The marks let a
 * signal be delivered at any instruction, with nothing but the program's own state in view.
 */
struct mark {
	uint32_t offset : 12;
	uint32_t position : 6; /* how many steps are done */
	uint32_t stance : 2;
	uint32_t spilled : 8;     /* spill_bit() of each register that is in thread.spills */
	uint32_t copying : 1;     /* the steps that follow are copies, of their own length */
	uint32_t counted : 1;     /* the block's counter has been bumped */
	uint32_t owes_count : 1;  /* the branch is yet to be counted as taken */
	uint32_t owes_record : 1; /* the branch is yet to be put in the ring */
};

/* TARGET and the first eight registers can be borrowed, but for %rsp, whose bit TARGET has. */
static inline unsigned spill_bit(enum reg reg)
{
	return reg == TARGET ? 1U << RSP : reg == RSP ? 0 : 1U << reg & UINT8_MAX;
}

enum link {
	LINK_TAKEN,
	LINK_NEXT,
	LINK_COUNT,
};

/* Numbers of blocks start at 1; offsets are into the cache's areas. */
struct block {
	uint64_t pc;
	union {
		uint64_t target;      /* of a direct branch at its end */
		int64_t stack_change; /* that an indirect one makes */
		uint8_t *landing;     /* where a lookup is to enter an entry block */
	};
	int32_t next; /* where it falls through to, from `pc` */
	uint32_t code;
	uint32_t details; /* its steps, then its marks */
	uint32_t site;
	uint32_t hash_next;
	uint32_t incoming; /* the first link that is aimed at it: number * LINK_COUNT + link */
	uint32_t incoming_next[LINK_COUNT];
	uint32_t stubs[LINK_COUNT];
	uint16_t link_ends[LINK_COUNT]; /* of its jumps, from `code`; 0 for none */
	uint8_t step_count;
	uint8_t mark_count;
	uint8_t form;       /* of a last step that the dispatcher carries out, or FORM_PLAIN */
	bool alone : 1;     /* it is never linked, so the dispatcher sees each branch */
	bool entry : 1;     /* it has no steps: it checks the target of an indirect branch */
	bool continues : 1; /* the next block is of the same run */
	bool dead : 1;
	uint8_t vdso_role : 2;
};

/* What one of a block's steps counts as. */
static inline struct step counted_step(const struct block *block, struct step step)
{
	return block->vdso_role == VDSO_ENTRY
		       ? (struct step){ .branch = PERF_BR_RET, .loads = true }
		       : step;
}
