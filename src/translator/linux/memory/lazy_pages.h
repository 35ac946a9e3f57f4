/*
 * With userfaultfd, a read of memory or a change to a mapping may wait for another thread of the
 * program, and that thread may need the lock to get its code translated. So neither is done under
 * it.
 */
#pragma once

#include "translator/linux/arch.h"

/* userfaultfd() and ioctl(), before they are made. False if the program must go on natively. */
bool lazy_pages_note_call(const struct call *call);

/* Whether a call that removes or moves a mapping may wait until its event has been read. */
bool lazy_pages_delay_unmapping(void);
