/* What the command says on standard error, and its exit statuses. */
#pragma once

#include "base/error.h"

enum exit_status {
	EXIT_CHECK_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_OWN_FAILURE = 125,
};

/* Prints and frees `error`, and returns the exit status for it: 0 for NULL. */
int report_error(struct tally_error *error);

/* One line, "tally: ...". Control characters in it are escaped. */
void note(const char *format, ...) PRINTF_LIKE(1, 2);

/* Flushes standard output, and returns the exit status: a failed write is an error. */
int finish_stdout(void);

#define ERASE_LINE "\r\033[K"

/* Whether `fd` is a terminal that may get colour and progress lines. */
bool is_fancy_terminal(int fd);

/* Whether tally was started through a link named perf. */
bool is_called_perf(void);

/* What to append to advice that names --soft: perf's clients cannot be made to pass that. */
const char *soft_hint_for(const char *advice);
