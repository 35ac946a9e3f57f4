/* Setting the program up in this process, as execve() would have. */
#pragma once

#include "translator/core/runtime.h"

struct image {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	uint64_t entry;
	uint64_t headers; /* the program headers, in memory */
	uint64_t header_count;
	bool executable_stack;
};

struct program {
	struct image main;
	struct image interpreter; /* zeroes for a static program */
	char **argv;
	char **envp;
	const char *name;

	/* What the kernel gave the translator. */
	const Elf64_auxv_t *auxv;
	const void *own_random;
	uint64_t own_stack_top;
	bool keeps_own_stack; /* it is in the way of a new one */
};

/* Maps the ELF file and its interpreter. */
bool load_program(int fd, struct program *program);

/* The kernel has mapped it already. */
void load_vdso(void);

/* In stack.c. */

/*
 * Writes the arguments, the environment and the auxiliary vector over the translator's own, and
 * returns the stack pointer, or 0. The caller must be on another stack.
 */
uint64_t stack_build(const struct program *program);

/* Whether the kernel can be told where the arguments and the heap are. */
bool stack_can_move(void);

/* How far down the main stack may grow, for an address in it; or else the address. */
uint64_t stack_floor(uint64_t address);
