/* Shadows of the program's stacks. A thread has one in use, and the others are parked. */
#pragma once

#include "soft/abi/book.h"
#include "translator/core/thread.h"

enum {
	FRAME_OPENED = 1 << 0, /* its arc, which it is to close */
	FRAME_JUMPED = 1 << 1, /* it ends with the frame before it. Such frames make one level */
	FRAME_RELAYS = 1 << 2, /* it is a stub's, and gives way to whatever that jumps to */
	FRAME_SIGNAL = 1 << 3, /* it stands for an interruption, at the top of a parked stack */
	FRAME_CYCLES = 1 << 4, /* it has jumped back by an arc that its level has already */

	/* Only while quick.c is at work. */
	FRAME_SKETCHED = 1 << 5,
	FRAME_ENTERS_FILE = 1 << 6,
};

#define ROOT_SLOT UINT64_MAX

struct frame {
	uint64_t slot; /* where its return address is */
	uint64_t return_address;
	struct arc_row *arc; /* in the book of the thread that is using the stack */
	uint64_t address;    /* this and the next find the arc in any book */
	uint32_t gate;
	uint32_t marks;
	uint32_t saved; /* a jump's arc's last_frame; or an interruption's pending stack_load */
	uint64_t began; /* if it is only sketched */
};

/* A function that is called on another stack is still a callee, so its callers' arcs stay open. */
struct loan {
	struct stack *lender; /* parked; or NULL */
	uint64_t ticket;      /* the lender's. It is void once that stack has been taken */
	struct arc_row *newest_open;
};

struct stack_key {
	uint64_t high, low;
};

struct stack_node {
	struct stack_node *children[2];
	struct stack_key key;
	struct stack *stack;
};

struct stack {
	struct frame *frames; /* the first is no frame: it has ROOT_SLOT and no arc */
	struct frame *top;
	struct frame *last; /* that there is room for */
	uint64_t base;      /* the stack pointer as its root began */
	struct loan loan;
	bool is_handlers;
	bool is_parked;
	bool may_move;     /* it was left as Go leaves a goroutine's */
	bool is_displaced; /* so another has been parked in its place */
	uint64_t ticket;   /* new each time that it is parked */
	struct stack_node by_place, by_shape;
};

static inline bool stack_is_empty(const struct stack *stack)
{
	return stack->top == stack->frames;
}

/* The innermost frame that is still there when the stack pointer is `sp`. */
static inline struct frame *stack_level_at(const struct stack *stack, uint64_t sp)
{
	struct frame *frame = stack->top;

	while (frame->slot < sp)
		frame--;
	return frame;
}

/* These end the process if there is no memory. */
struct stack *stack_create(void);
void stack_grow(struct stack *stack);

void stack_destroy(struct stack *stack);

/* For a thread that may have died with the lock. */
void stacks_unlock(const struct thread *gone);
