/* tally stat's signals. They are blocked, and so cannot be missed, except while it waits. */
#pragma once

#include "base/error.h"

#define NEVER UINT64_MAX

MUST_CHECK struct tally_error *signals_take_over(void);

/* For a child: puts back the signals and limits that tally was started with. */
void restore_for_child(void *unused);

/* Sleeps until a signal, input on `fd` (which may be -1), or the monotonic time `deadline`. */
MUST_CHECK struct tally_error *signals_wait(int fd, uint64_t deadline, bool *has_input);
