/*
 * The unmapped parts of the areas where the translator places the program's mappings. The kernel
 * has the last word, so a mistake here costs a fixed address and no more. Under the lock.
 */
#pragma once

#include "translator/core/runtime.h"

enum {
	AREA_COUNT = 2
};

struct span {
	uint64_t start;
	uint64_t end;
};

/* The higher area comes first. Until this is called, nothing is vacant. */
void vacancies_start(const struct span areas[AREA_COUNT]);

/* The highest place that fits, or 0. */
uint64_t vacancies_find(uint64_t size, uint64_t alignment);

/* These take any range, and ignore what lies outside the areas. */
void vacancies_take(uint64_t start, uint64_t size);
void vacancies_give_back(uint64_t start, uint64_t size);
