/* Working out the program's own state from a point in translated code. */
#pragma once

#include "soft/x86_64/block.h"
#include "soft/x86_64/thread.h"

struct whereabouts {
	struct block *block;
	struct mark mark; /* with the exact position */
	uint64_t pc;
	uint64_t registers[REGISTER_COUNT];
};

/* The thread's registers are those of the translated code at `address`. */
void locate(const struct thread *thread, uint64_t address, struct whereabouts *found);

/* Sets the thread's registers, counts and ring to the program's, with the block left unfinished. */
void abandon_block(struct thread *thread, const struct whereabouts *found);

/* The same for a thread in the middle of looking up an indirect branch. */
void abandon_lookup(struct thread *thread);

/* After that, for a target that is no address: it is the branch that faults. */
void take_back_branch(struct thread *thread);
