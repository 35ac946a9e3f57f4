/* Sampling: where events happen, with call chains and branch stacks. */
#ifndef TALLY_SAMPLER_H
#define TALLY_SAMPLER_H

#include <stdint.h>
#include <sys/types.h>

#include <tally/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only one thread at a time may use a handle. */
struct tally_sampler;

enum tally_sampler_flag {
	TALLY_SAMPLE_CALL_CHAINS = 1 << 0, /* by frame pointers */
	TALLY_SAMPLE_BRANCHES = 1 << 1,    /* the last taken branches in user space */
	TALLY_SAMPLE_ADDRESSES = 1 << 2,   /* of the data, for events that have one */
	TALLY_SAMPLE_SOFT = 1 << 3,        /* always on the software PMU, with its models */
	TALLY_SAMPLE_NO_SOFT = 1 << 4,     /* never on the software PMU */
	TALLY_SAMPLE_WHOLE_TREE = 1 << 5,  /* a command ends only when all that it started has */
};

/* Set `size` to sizeof the struct and zero what you do not use. NULL means all defaults. */
struct tally_sampler_options {
	size_t size;
	struct tally_machine *machine; /* to resolve names; NULL is this machine */
	uint64_t flags;                /* of enum tally_sampler_flag */
	uint64_t period;               /* one sample in this many events; or else */
	uint64_t frequency;            /* about this many a second, by default 4000 */
	uint64_t buffer_size;          /* bytes for each CPU; it shrinks to fit the memlock limit */

	/*
	 * Whom to sample, with the threads and processes that it goes on to start: a command to run
	 * (as for execvp), a running process, or by default the calling thread. The software PMU
	 * can sample only a command.
	 */
	char *const *command;
	int64_t pid;
};

struct tally_branch {
	uint64_t from, to;
	uint16_t cycles;      /* since the branch before; 0 if unknown */
	uint8_t type;         /* PERF_BR_* of <linux/perf_event.h> */
	uint8_t mispredicted; /* if this and the next are both 0, it is unknown */
	uint8_t predicted;
	uint8_t reserved[3];
};

/* Later releases may add fields at the end. */
struct tally_sample {
	const char *event; /* its name; lives as long as the sampler */
	uint64_t time;     /* nanoseconds of CLOCK_MONOTONIC */
	uint64_t period;   /* the events that this sample stands for */
	uint64_t ip;
	uint64_t address;
	pid_t pid, tid;
	int cpu;
	bool in_kernel;
	const uint64_t *call_chain; /* `ip`, then the return addresses of its callers */
	size_t call_chain_length;
	const struct tally_branch *branches; /* newest first */
	size_t branch_count;
	bool modelled; /* the event comes from the software PMU's model of a processor */
};

/* Code that a process has mapped. A child has its parent's, too. Fields may be added at the end. */
struct tally_mapping {
	const char *path; /* a file, "[vdso]" or "//anon" */
	uint64_t time;    /* 0 if it was there before sampling began */
	uint64_t start, length, file_offset;
	pid_t pid;
};

/* What they are given lives for the call. Set `size` to sizeof the struct; either may be NULL. */
struct tally_sample_handlers {
	size_t size;
	void (*sample)(void *context, const struct tally_sample *sample);
	void (*mapping)(void *context, const struct tally_mapping *mapping);
	void *context;
};

/*
 * Opens the events, stopped; NULL is cycles, or else what this machine has. A command is forked,
 * and waits for the start. On success the caller owns *sampler; on failure it is NULL.
 */
TALLY_API struct tally_error *tally_sampler_open(const char *events,
						 const struct tally_sampler_options *options,
						 const struct tally_sample_handlers *handlers,
						 struct tally_sampler **sampler);

/* What was changed to make it open, such as cpu-clock for cycles. NULL past the last warning. */
TALLY_API const char *tally_sampler_warning(const struct tally_sampler *sampler, size_t index);

/*
 * The first start runs the command, or reports the mappings that exist. A stop hands over the
 * samples that are left; the software PMU then goes on running the command, so keep polling.
 */
TALLY_API struct tally_error *tally_sampler_start(struct tally_sampler *sampler);
TALLY_API struct tally_error *tally_sampler_stop(struct tally_sampler *sampler);

/*
 * Waits up to `timeout_ms` for a buffer to fill, then hands over all that has gathered: in order of
 * time for each CPU, but one CPU after another.
 */
TALLY_API struct tally_error *tally_sampler_poll(struct tally_sampler *sampler,
						 unsigned timeout_ms);

/*
 * Whether a poll has found the command or process ended, and handed over its last samples.
 * `wait_status`, unless NULL, is then set to the command's, as by waitpid().
 */
TALLY_API bool tally_sampler_ended(const struct tally_sampler *sampler, int *wait_status);

/*
 * Samples that the kernel dropped, as for a full buffer. It is complete after a stop, or the end.
 */
TALLY_API uint64_t tally_sampler_lost(const struct tally_sampler *sampler);

/*
 * Why some of the work went unsampled, or NULL: a child outlived the command, say. It is complete
 * after the end, and is then also the last warning. The string is static.
 */
TALLY_API const char *tally_sampler_partial(const struct tally_sampler *sampler);

/* Kills the command if it still runs; with TALLY_SAMPLE_WHOLE_TREE, all of it. Takes NULL. */
TALLY_API void tally_sampler_close(struct tally_sampler *sampler);

#ifdef __cplusplus
}
#endif

#endif
