/* What a system call has had the kernel do, beyond entering and leaving it. */
#pragma once

#include <stdint.h>

enum kernel_job {
	JOB_NONE,
	JOB_LOOKUP,      /* of a path */
	JOB_FILE_CHANGE, /* a name is made, moved or removed, or a file is cut short */
	JOB_MAPPING,
	JOB_CHANNEL,      /* a pipe, a socket or a connection is made */
	JOB_SHARING_TASK, /* a thread, or a process in its parent's memory */
	JOB_FORK,
	JOB_COUNT,
};

enum page_fate {
	PAGES_EMPTIED, /* or unmapped, or mapped anew */
	PAGES_OF_FILE, /* only for reading: those that can be written count as emptied */
	PAGES_MOVED,
	PAGES_POPULATED, /* all at once, at the program's request */
	PAGES_WRITTEN,   /* by the kernel, which faults as the program would */
};

/* Of whole pages. */
struct page_change {
	enum page_fate fate;
	uint64_t start;
	uint64_t end;
	uint64_t origin; /* where those that have moved began. The two places do not overlap */
};

struct kernel_work {
	enum kernel_job job;
	uint64_t bytes_copied;
};
