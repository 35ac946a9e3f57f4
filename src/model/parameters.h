/*
 * The numbers of each version of the model. Baselines name their version, so a released row never
 * changes, and neither does what the code makes of it: an improvement is a new row.
 */
#pragma once

#include "model/event.h"
#include "model/kernel_work.h"
#include "model/operation.h"
#include "model/setup.h"

/* Where a line that the first level lacks is found. */
enum depth {
	IN_MIDDLE,
	IN_LAST,
	IN_MEMORY,
	DEPTH_COUNT,
};

/* No version may have more. The first two are in instructions. */
enum {
	ROUND_LIMIT = 4096,
	WINDOW_LIMIT = 512,
	LATE_LOAD_LIMIT = 16,
	STORE_QUEUE_LIMIT = 8,
};

/* When loops.h looks at a loop. The intervals are primes, so as not to fall in step with it. */
struct loop_schedule {
	/* A study is dear, and most ways round are rare; but not one that comes twice in a row. */
	uint16_t rounds_before_study;
	uint16_t rounds_once_repeated;

	/*
	 * Whether a load meets a store depends on the data, so one look is not enough. Less the
	 * difference of the two above, as for a way that repeats, each is a prime too.
	 */
	struct study_interval {
		uint16_t longest; /* of the ways that it is for, in instructions; 0 for any */
		uint16_t rounds;
	} intervals[4];

	/* Naps in a row grow, but stay short beside the loop's easy past. */
	uint8_t easy_rounds_before_nap;
	uint8_t naps_of_each_length;
	uint16_t nap_turns[5]; /* with the rounds before them */
};

/* Times are in ticks. */
struct model_parameters {
	struct class_cost {
		uint16_t issue;   /* what it adds when nothing waits for it */
		uint16_t latency; /* until its result can be used */
	} classes[CLASS_COUNT];
	uint16_t load_issue;
	uint16_t store_issue;
	uint16_t gather_issue; /* this and the next: for each element */
	uint16_t scatter_issue;
	uint16_t load_latency;
	uint16_t forward_latency; /* from a store to a load of the same place */
	uint16_t stall;           /* the same, if the store has only some of its bytes */
	uint16_t misprediction;
	uint16_t page_fault;
	uint16_t page_populate;        /* in place of a fault, for each of many pages */
	uint16_t file_pages_per_fault; /* the kernel maps more at a time, but takes longer */
	uint16_t page_copy;            /* by the kernel, for a system call */
	uint32_t kernel_jobs[JOB_COUNT];

	struct depth_cost {
		uint16_t latency;
		uint16_t spacing[2]; /* the least time between two misses: in a stream, and not */
		uint16_t fetch[2];   /* of a line of code, and of the one after a miss */
	} depths[DEPTH_COUNT];
	uint16_t walk_latency; /* these two are for a miss in the TLB */
	uint16_t walk_spacing;
	uint16_t longest_stride; /* in bytes, that a prefetcher follows */

	uint16_t bulk_bytes_per_tick;
	uint16_t scan_step; /* for each element, also of a copy that cannot go in bulk */

	uint16_t longest_round;  /* of a loop that is studied, in instructions */
	uint16_t window;         /* how many instructions run ahead of one that waits for memory */
	uint16_t scheduler;      /* how many run ahead of a chain of arithmetic */
	uint16_t store_lifetime; /* how many run before a store is in the cache */
	uint16_t queued_stores;  /* how many stores can be on their way there */
	uint16_t hidden;         /* how long a wait is that running ahead hides */

	/* For late_loads.h: the most uses between studies of a path, and its trials after each. */
	uint16_t path_uses;
	uint8_t path_trials;
	struct loop_schedule loops;

	uint32_t middle_size;     /* of a cache between the two levels, which bears only on time */
	struct cache_shape pages; /* the TLB, with pages for lines */
};

/* NULL if there is no such version. */
const struct model_parameters *model_parameters(uint32_t version);
