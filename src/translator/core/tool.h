/*
 * A tool watches the program. It says which probes a block is to have, and the architecture emits
 * them. To add one, write its file and put it in the table of tools/table.c.
 */
#pragma once

#include "model/kernel_work.h"
#include "translator/core/block.h"
#include "translator/core/code_map.h"
#include "translator/core/run.h"

/* What a run may be made of. Each tool only ever narrows these. */
struct run_rules {
	size_t run_steps;
	size_t block_steps;
	size_t block_bytes; /* no step starts further than this into its block; 0 for no limit */
	uint64_t end; /* no step starts from there on. Whoever sets it lets no jump be followed */
	bool follows_jumps;
	bool follows_calls;
	bool binds_slots;    /* a branch through a constant slot may become a direct one */
	bool has_side_exits; /* this and the next: such branches have no probes for being taken */
	bool pairs_calls;
	bool parts_at_variations; /* an instruction whose result varies starts a run: see varies()
				   */
	bool may_hook;            /* the one exception: a tool sets it, to be asked wants_hook() */
	bool hooks_stack_loads;   /* with that, each load of the stack pointer is a hook */
	uint64_t fence;           /* no branch is followed into these addresses */
	uint64_t fence_size;
};

/* Some steps of the block at `block_pc`. */
struct stretch {
	uint64_t block_pc;
	uint64_t pc;
	const struct step *steps;
	size_t count;
};

/* A tool's wishes for one block. A `word` of 0 asks for none. */
struct plan {
	struct probe when_run;
	struct probe when_taken;  /* of a block that ends in a branch */
	struct probe when_passed; /* for one tool at most: as the last of a run falls through */
};

struct birth {
	pid_t parent_pid;
	pid_t parent_tid;
	bool is_copy; /* it has a copy of its parent's memory, and of its thread */
	bool is_process;
	bool has_own_stack;
};

struct naming {
	pid_t pid;
	pid_t tid;
	char comm[16];
	bool by_exec;
};

enum stage {
	STAGE_LOADER, /* a static program has none */
	STAGE_PROGRAM,
};

enum ending {
	THREAD_ENDS,
	PROCESS_ENDS,
	PROGRAM_ENDS, /* by an exec, which may yet fail */
};

/* Where a thread stands. */
struct station {
	uint64_t pc;
	uint64_t sp;
};

/* A client request of valgrind's: what it is, and then its arguments. */
struct request {
	uint64_t words[6];
	uint64_t result; /* it starts as the program's default */
};

/* All but start() may be NULL. */
struct tool {
	/* False unless tally asks for it. It may call thread_reserve() and set process.wants. */
	bool (*start)(void);

	/* Its plans hold in every process, and its results do not depend on where blocks end. */
	bool shares_code;

	/* Translating. Under the lock. */
	void (*narrow)(uint64_t pc, struct run_rules *rules);
	bool (*wants_hook)(uint64_t pc);
	struct plan (*plan)(const struct block *block);
	struct probe (*plan_trace)(const struct block *block, const struct instruction *items,
				   struct trace_plan *trace);  /* for the table's first tool only */
	void (*staged)(enum stage stage, uint64_t entry);      /* it may flush the cache */
	void (*varies)(uint64_t pc, enum variation variation); /* such a run is about to be run */
	void (*relied_on)(uint64_t page);     /* code has been made from what that holds */
	void (*flush)(struct thread *thread); /* the numbers of blocks are about to lapse */

	/* The thread has come to a hook. */
	void (*hook)(struct thread *thread);
	void (*requested)(struct thread *thread, struct request *request); /* see process.wants */

	/* The tool's own probes. A block that is cut short has run only some steps of it. */
	void (*ran_out)(struct thread *thread, const struct whereabouts *found, struct probe probe);
	void (*recount)(struct thread *thread, struct probe probe, struct stretch steps,
			int change);
	/* For a probe `when_passed`, the block may be NULL. */
	void (*make_up)(struct thread *thread, struct probe probe, const struct block *block);
	void (*abandoned)(struct thread *thread, const struct whereabouts *found);

	/* The thread is at thread.pc, and about to leave the cache, or to go back to it. */
	void (*leaving)(struct thread *thread);
	void (*entering)(struct thread *thread);

	/* It stands at the start of a signal's handler, or where the return from one has led. */
	void (*handler_entered)(struct thread *thread, struct station interrupted);
	void (*handler_left)(struct thread *thread, struct station system_call);

	/* Under the lock: it is about to make a thread, or a process that shares its memory. */
	void (*bearing)(struct thread *thread, struct thread *child, bool is_process);
	/* Such a child was never made, or its vfork is over. It may have been killed anywhere. */
	void (*bereft)(struct thread *child);

	/* The calling thread starts or stops being translated; the rest come in between. */
	void (*attach)(struct thread *thread);
	void (*detach)(struct thread *thread);
	void (*born)(struct thread *thread, struct birth birth);
	void (*ending)(struct thread *thread, enum ending ending, int fatal_signal);
	void (*named)(struct thread *thread, const struct naming *naming);
	void (*mapped)(struct thread *thread, const struct mapping *mapping);
	void (*repaged)(struct thread *thread, struct page_change change);
	void (*kernel_worked)(struct thread *thread, struct kernel_work in_last_call);
};

enum {
	TOOL_LIMIT = 32 /* the values of probe.tool */
};

/* Those in use, in the table's order; then NULL. */
extern const struct tool *tools[TOOL_LIMIT + 1];

/* Every tool there is; then NULL. */
extern const struct tool *const tool_table[];

void tools_start(void);

#define TOOLS_TELL(event, ...)                                             \
	do {                                                               \
		for (const struct tool **each_ = tools; *each_; each_++) { \
			if ((*each_)->event)                               \
				(*each_)->event(__VA_ARGS__);              \
		}                                                          \
	} while (0)

bool tools_want_hook(uint64_t pc);

/* Sets the probes of a block that so far has only its steps. */
void tools_plan(struct block *block);

/* Comes before that. NULL unless it is to be traced; the plan lasts until the next call. */
const struct trace_plan *tools_plan_trace(struct block *block, const struct instruction *items);

/* Has these steps count once more, or for -1 once less, with each of the probes. */
void tools_recount(struct thread *thread, const struct probe *probes, size_t count,
		   struct stretch steps, int change);

/* `offset` is a multiple of 8, and within 64 MiB of the thread. */
static inline struct probe probe_at(enum probe_kind kind, int32_t offset)
{
	return (struct probe){ .word = (uint32_t)offset >> 3 & 0xffffff, .kind = kind & 7U };
}

static inline int32_t probe_offset(struct probe probe)
{
	return (int32_t)((uint32_t)probe.word << 8) >> 5;
}
