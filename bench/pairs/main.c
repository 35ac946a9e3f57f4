/*
 * bench_pairs NAME fast|slow: do a pair's job one way, and print the result.
 * bench_pairs list: print each pair's cause and name.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "pairs.h"

static const struct cause {
	const char *name;
	const struct pair *pairs;
} causes[] = {
	{ "arithmetic", arithmetic_pairs },
	{ "chains", chain_pairs },
	{ "atomics", atomic_pairs },
	{ "bytes", byte_pairs },
	{ "syscalls", syscall_pairs },
	{ "allocation", allocation_pairs },
	{ "branches", branch_pairs },
	{ "layout", layout_pairs },
	{ "pointers", pointer_pairs },
	{ "tlb", tlb_pairs },
	{ "footprint", footprint_pairs },
	{ "vectors", vector_pairs },
	{ "algorithms", algorithm_pairs },
	{ "mixed", mixed_pairs },
	{ 0 },
};

static int list(void)
{
	for (const struct cause *cause = causes; cause->name; cause++)
		for (const struct pair *pair = cause->pairs; pair->name; pair++)
			printf("%s %s\n", cause->name, pair->name);
	return 0;
}

static int run(const char *name, bool slow)
{
	for (const struct cause *cause = causes; cause->name; cause++)
		for (const struct pair *pair = cause->pairs; pair->name; pair++)
			if (!strcmp(pair->name, name))
				return printf("%" PRIu64 "\n", pair->run(slow)) < 0;
	fprintf(stderr, "bench_pairs: no pair '%s'; 'bench_pairs list' names them\n", name);
	return 2;
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "list"))
		return list();
	if (argc == 3 && (!strcmp(argv[2], "fast") || !strcmp(argv[2], "slow")))
		return run(argv[1], !strcmp(argv[2], "slow"));
	fputs("usage: bench_pairs NAME fast|slow\n       bench_pairs list\n", stderr);
	return 2;
}
