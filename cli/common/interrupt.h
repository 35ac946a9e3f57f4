/* Signals that ask a run to end. They are caught, so that tally outlives its command and reports.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Call it after forking the command. A caught signal makes a sleeping system call fail with EINTR.
 */
MUST_CHECK struct tally_error *interrupts_catch(void);

/*
 * The signal caught since the last call, or 0. It is passed on to `command`, unless that is 0 or
 * the terminal has sent the signal to both.
 */
int interrupt_take(pid_t command);

/* The same, but passing it on is left to the caller. */
int interrupt_take_only(bool *from_terminal);
