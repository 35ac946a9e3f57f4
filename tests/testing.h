/* What every unit test includes: cmocka, checks on errors, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

/* The only way to skip, so that each skip has a reason for tests/skips.txt to allow. */
#undef skip
#define skip_because(reason)                              \
	do {                                              \
		print_message("skipped: %s\n", (reason)); \
		_skip(__FILE__, __LINE__);                \
	} while (0)

/* cmocka's failures jump away, but are not declared so: abort() tells the analyser. */
#define assert_ok(call)                                                   \
	do {                                                              \
		struct tally_error *unexpected_ = (call);                 \
		if (unexpected_) {                                        \
			fail_msg("%s", tally_error_message(unexpected_)); \
			abort();                                          \
		}                                                         \
	} while (0)

/* The call fails, with `words` in its message. */
#define assert_fails(call, words)                                                            \
	do {                                                                                 \
		struct tally_error *expected_ = (call);                                      \
		assert_non_null(expected_);                                                  \
		if (!strstr(tally_error_message(expected_), (words)))                        \
			fail_msg("no '%s' in: %s", (words), tally_error_message(expected_)); \
		tally_error_free(expected_);                                                 \
	} while (0)

/* splitmix64: the same sequence for a seed on every machine. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t z = *seed += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
	return random_next(seed) % limit;
}
