/* Errors are values: a call that can fail returns NULL, or an error that the caller frees. */
#ifndef TALLY_ERROR_H
#define TALLY_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define TALLY_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

struct tally_error;

/* Later releases may add kinds. */
enum tally_error_kind {
	TALLY_ERROR_INPUT = 1,       /* a wrong event string, option or file */
	TALLY_ERROR_UNSUPPORTED = 2, /* this machine or build cannot do it */
	TALLY_ERROR_PERMISSION = 3,  /* it could, for a more privileged caller */
	TALLY_ERROR_SYSTEM = 4,      /* a system call failed */
	TALLY_ERROR_NO_MEMORY = 5,
};

TALLY_API enum tally_error_kind tally_error_get_kind(const struct tally_error *error);

/* The cause. Never NULL; lives as long as the error. */
TALLY_API const char *tally_error_message(const struct tally_error *error);

/* What to do about it, or NULL. Lives as long as the error. */
TALLY_API const char *tally_error_remedy(const struct tally_error *error);

/* The errno behind the error, or 0. */
TALLY_API int tally_error_errno(const struct tally_error *error);

/* The bytes of an event string that are at fault. False if the error has no position. */
TALLY_API bool tally_error_position(const struct tally_error *error, size_t *offset,
				    size_t *length);

/* Takes NULL. */
TALLY_API void tally_error_free(struct tally_error *error);

#ifdef __cplusplus
}
#endif

#endif
