/*
 * A block is a piece of the program with one way in, which tools see as a whole. Blocks that fall
 * through into each other make a run, which is translated and thrown away as a whole.
 *
 * A block may go on through a jump or a call, and past a conditional branch that has never been
 * taken. Such a side exit gets an exit block, which stands for the steps up to it. If it is taken
 * often, the run is translated again, and then the branch ends its block.
 *
 * Those suit a program whose busy code is small. In a large one, the processor runs out of room for
 * the copies, and for predicting returns as jumps. There calls and returns are paired instead: a
 * call ends its block, and has a way back into the next one, which its return tries first.
 */
#pragma once

#include <linux/perf_event.h>

#include "model/unit.h"
#include "translator/core/thread.h"

/* A block that would pass one of the last two is made again, of fewer steps. */
enum {
	BLOCK_STEP_LIMIT = 32,
	BLOCK_PROBE_LIMIT = 7,
	BLOCK_MARK_LIMIT = 64,
	BLOCK_BYTE_LIMIT = 1024,
};

enum {
	STEP_BRANCH = 0xf, /* a PERF_BR_*, or 0 */
	STEP_LOADS = 1 << 4,
	STEP_STORES = 1 << 5,
	STEP_ATOMIC = 1 << 6,
	STEP_SYSCALL = 1 << 7,
	STEP_KIND_COUNT = 1 << 8,
};

/* One of the program's instructions. */
struct step {
	uint8_t length;
	uint8_t kind;
};

static inline unsigned step_branch(struct step step)
{
	return step.kind & STEP_BRANCH;
}

static inline bool is_call(unsigned branch)
{
	return branch == PERF_BR_CALL || branch == PERF_BR_IND_CALL;
}

static inline bool is_indirect(unsigned branch)
{
	return branch == PERF_BR_IND || branch == PERF_BR_IND_CALL || branch == PERF_BR_RET;
}

/* A branch before a block's last step: one that the block follows, or a side exit. */
struct turn {
	int32_t target;    /* from the block's pc */
	uint16_t jump_end; /* of a side exit, from the block's code */
	uint8_t position;  /* of its step */
	bool linked;
};

/* What translated code is to do for a tool, with a part of the thread. */
enum probe_kind {
	PROBE_COUNT,       /* take one from an int64_t */
	PROBE_ALARM,       /* the same, and call ran_out() when that makes it -1 */
	PROBE_SHALLOW_LOG, /* this and the next, for taken branches: add to a struct branch_log */
	PROBE_DEEP_LOG,
	PROBE_TELL,  /* for a lone block's taken branch: only call make_up() */
	PROBE_TRACE, /* follow a struct trace_plan. It is the first, and `word` is the tool's own */
	PROBE_CROSSING, /* as a traced process leaves a block: log a struct crossing */
};

struct probe {
	uint32_t word : 24; /* the part's offset; see probe_at() */
	uint32_t kind : 3;
	uint32_t tool : 5; /* set by the core */
};

/*
 * `from` gets the number of a branch's block, and `to` its target if it is indirect. The low 8 bits
 * of `head` index a shallow log; its low 16 are an offset in bytes into a deep one.
 */
enum {
	SHALLOW_LOG_SIZE = 256,
	DEEP_LOG_SIZE = 8192,
};

struct branch_log {
	uint32_t head;
	uint64_t from[DEEP_LOG_SIZE];
	uint64_t to[DEEP_LOG_SIZE];
};

/*
 * A block that is traced takes its entry's room, and writes the header, before its first step. One
 * that checks for room calls ran_out() before that, if the head has reached its limit. One with no
 * header writes nothing, and only moves the head, which then serves as a clock.
 */
struct trace_plan {
	uint32_t header;
	bool checks_room;
	bool may_check_late;  /* before any step, where that is cheapest, with its entry taken */
	bool drains_anywhere; /* at a crossing, ran_out() needs no whereabouts */
	bool leaves_after_repeats; /* the block is abandoned after each step that repeats */
	struct capture_list captures;
	uint32_t advance;           /* if it has no header */
	enum stack_load stack_load; /* to note in the next crossing */
	uint64_t home_start;        /* a computed jump to these addresses is no crossing */
	uint64_t home_end;
};

/* Where the program stands. */
enum stance {
	BEFORE_STEP,
	AT_NEXT,     /* past the last step, having fallen through */
	AT_TARGET,   /* past the last step, having branched */
	AT_REGISTER, /* the same for an indirect branch, whose target is in a register */
};

/*
 * The program's state from one point of the translated code to the next mark. The marks let a
 * signal be delivered at any instruction, with nothing but the program's own state in view.
 */
struct mark {
	uint32_t offset : 10;
	uint32_t position : 6; /* how many steps are done */
	uint32_t spilled : 8;  /* which registers are in thread.spills */
	uint32_t stance : 2;
	uint32_t probed : 3;  /* how many of the block's probes are done */
	uint32_t copying : 1; /* the steps that follow are copies, of their own length */
	uint32_t stack : 2;   /* the architecture's */
};

enum link {
	LINK_TAKEN,
	LINK_NEXT,
	LINK_COUNT,
};

enum form {
	FORM_PLAIN,    /* can be copied, or is a branch */
	FORM_TRAP,     /* likewise, but what follows it may not be code */
	FORM_EMULATED, /* the dispatcher has it carried out */
	FORM_HOOK,     /* no instruction: a place where a tool is called */
	FORM_REFUSED,  /* it cannot be run from the cache */
};

enum block_role {
	ROLE_CODE,
	ROLE_ALONE, /* it is never linked, so the dispatcher sees each branch */
	ROLE_ENTRY, /* it has no steps: it checks the target of an indirect branch */
	ROLE_EXIT,  /* its steps have been run by another block, which has left by a side exit */
};

/* Numbers of blocks start at 1; offsets are into the cache's areas. */
struct block {
	uint64_t pc;
	union {
		uint64_t target;      /* of a branch at its end that is direct, or bound */
		int64_t stack_change; /* that an indirect one makes */
		uint8_t *landing;     /* where a lookup is to enter an entry block */
	};
	int32_t next; /* where it falls through to, from `pc` */
	uint32_t code;
	uint32_t details; /* its steps, probes, turns and marks */
	union {
		uint32_t hash_next;
		uint32_t source; /* of an exit block */
	};
	uint32_t incoming; /* the first link that is aimed at it: number * LINK_COUNT + link */
	uint32_t incoming_next[LINK_COUNT];
	uint32_t stubs[LINK_COUNT];
	uint16_t link_ends[LINK_COUNT]; /* of its jumps, from `code`; 0 for none */
	uint8_t step_count;
	uint8_t turn_count;
	uint8_t mark_count;
	uint8_t probe_count;
	uint8_t run_probes; /* the first so many are for its running, the rest for a taken branch */
	uint8_t variant;    /* this and the next: of its last step */
	uint8_t form;
	uint8_t role : 2;
	bool continues : 1; /* the next block is of the same run */
	bool paired : 1;    /* it ends in such a call or return */
	bool dead : 1;
	bool jumps_by_slot : 1;  /* as a stub does, to the address that lies at a fixed place */
	bool probes_passing : 1; /* its last probe is for falling through */
	bool tests_home : 1;     /* its trace_plan had a home_end */
};

_Static_assert(sizeof(struct block) == 64, "one line of the processor's cache");

static inline size_t block_taken_probes_end(const struct block *block)
{
	return block->probe_count - (size_t)block->probes_passing;
}

static inline uint32_t side_exit_argument(uint32_t block_number, size_t turn)
{
	return block_number * BLOCK_STEP_LIMIT + (uint32_t)turn;
}

/* In recover.c: working out the program's own state from a point in translated code. */

struct whereabouts {
	struct block *block;
	struct mark mark; /* with the exact position */
	uint64_t pc;
	uint64_t registers[REGISTER_LIMIT];
};

uint64_t block_step_address(const struct block *block, size_t position);

/* The thread's registers are those of the translated code at `address`. */
void locate(const struct thread *thread, uint64_t address, struct whereabouts *found);

/* Makes the thread's state, and the tools', the program's, with the block left unfinished. */
void abandon_block(struct thread *thread, const struct whereabouts *found);

/* For an unlinked side exit. */
void leave_by_side_exit(struct thread *thread, const struct block *block, struct turn turn);

/* For an indirect branch whose target is no address: it is the branch that faults. */
void take_back_branch(struct thread *thread);
