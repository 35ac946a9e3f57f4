/* A set of CPU numbers, as a sorted array. All zeroes is empty. */
#pragma once

#include "base/array.h"
#include "base/text.h"

enum {
	CPU_LIMIT = 65536
};

typedef ARRAY(int) cpuset;

/* Adds a list such as "0-3,8". An empty one is valid. */
MUST_CHECK struct tally_error *cpuset_parse(cpuset *set, const char *list);
MUST_CHECK struct tally_error *cpuset_add(cpuset *set, int cpu);
bool cpuset_has(const cpuset *set, int cpu);
void cpuset_format(const cpuset *set, struct text *out);
