/* Making errors. No constructor returns NULL: without memory they return error_no_memory(). */
#pragma once

#include <tally/error.h>

#include "base/macros.h"

#define RETURNS_ERROR MUST_CHECK __attribute__((returns_nonnull))

/* Returns the error of `call`, if it has one, from the calling function. */
#define TRY(call)                                      \
	do {                                           \
		struct tally_error *failure_ = (call); \
		if (failure_)                          \
			return failure_;               \
	} while (0)

RETURNS_ERROR struct tally_error *error_new(enum tally_error_kind kind, const char *format, ...)
	PRINTF_LIKE(2, 3);
#define error_input(...) error_new(TALLY_ERROR_INPUT, __VA_ARGS__)
#define error_unsupported(...) error_new(TALLY_ERROR_UNSUPPORTED, __VA_ARGS__)

/* "MESSAGE: strerror(code)", for a failure of tally's own. */
RETURNS_ERROR struct tally_error *error_system(int code, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same, where the user is at fault: a file that they named is not there. */
RETURNS_ERROR struct tally_error *error_input_errno(int code, const char *format, ...)
	PRINTF_LIKE(2, 3);

RETURNS_ERROR struct tally_error *error_no_memory(void);

/* These amend `error` and return it. */
RETURNS_ERROR struct tally_error *error_with_remedy(struct tally_error *error, const char *format,
						    ...) PRINTF_LIKE(2, 3);
RETURNS_ERROR struct tally_error *error_with_context(struct tally_error *error, const char *format,
						     ...) PRINTF_LIKE(2, 3);
RETURNS_ERROR struct tally_error *error_with_errno(struct tally_error *error, int code);
RETURNS_ERROR struct tally_error *error_at(struct tally_error *error, const char *source,
					   size_t offset, size_t length);

/* The text that the error's position refers to, or NULL. */
const char *error_source(const struct tally_error *error);

/* Frees `error`, and says whether there was one. For failures that have a fall-back. */
bool error_discard(struct tally_error *error);

DEFINE_CLEANUP(tally_error_free, struct tally_error *)
#define AUTO_ERROR CLEANUP(tally_error_free_p)
