/* Reading a recording, tally's or perf's, sample by sample with names and stacks. */
#ifndef TALLY_RECORDING_H
#define TALLY_RECORDING_H

#include <stdint.h>
#include <sys/types.h>

#include <tally/sampler.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only one thread at a time may use a handle. Finding names can take 512 KiB of its stack. */
struct tally_recording;

enum tally_recording_flag {
	TALLY_RECORDING_KEEP_MANGLED = 1 << 0, /* C++ and Rust names stay as the linker has them */
	TALLY_RECORDING_NO_INLINES = 1 << 1,   /* DWARF stacks leave out inlined functions */
};

/* Set `size` to sizeof the struct and zero what you do not use. NULL means all defaults. */
struct tally_recording_options {
	size_t size;
	uint64_t flags;       /* of enum tally_recording_flag */
	const char *symfs;    /* a folder to look for programs under, in place of / */
	const char *kallsyms; /* a copy of the recorded kernel's /proc/kallsyms */
};

/* Its strings live as long as the recording. Later releases may add fields at the end. */
struct tally_recorded_sample {
	const char *event;
	const char *comm; /* the thread's name at the time, or ":TID" */
	uint64_t time;    /* nanoseconds; 0 if not recorded */
	uint64_t period;  /* the events that it stands for: weigh it by this */
	uint64_t ip;
	uint64_t address; /* of the data; 0 if not recorded */
	pid_t pid, tid;   /* these three are -1 if not recorded */
	int cpu;
	bool emulated; /* it is from the software PMU */
	bool modelled; /* and its event comes from a model of a processor */
};

/*
 * A point in the code. It lives as long as the recording, and one point is always one pointer.
 * Names are as the files have them, so escape them to print them. Fields may be added at the end.
 */
struct tally_frame {
	const char *function;    /* NULL if unknown */
	const char *object;      /* a path, or such as "[kernel.kallsyms]"; NULL if unknown */
	uint64_t position;       /* the offset in the object's file; without a file, the address */
	uint64_t function_start; /* likewise; it tells apart the functions of one name */
	bool in_kernel;
	bool inlined; /* into the next frame, whose position and start it has */
};

/* Later releases may add kinds. */
enum tally_caveat_kind {
	TALLY_CAVEAT_OTHER = 0,
	TALLY_CAVEAT_EMULATED = 1,     /* an event is from the software PMU */
	TALLY_CAVEAT_FILTERED = 2,     /* it leaves out the kernel, or has a filter */
	TALLY_CAVEAT_INCOMPLETE = 3,   /* work went unsampled, or the file is cut short */
	TALLY_CAVEAT_LOST = 4,         /* see tally_recording_lost() */
	TALLY_CAVEAT_CHANGED_FILE = 5, /* a program or library is not the one that was recorded */
	TALLY_CAVEAT_NAMES = 6,        /* are missing or in doubt for another reason */
	TALLY_CAVEAT_MODELLED = 7,     /* an emulated event comes from a model of a processor */
};

/*
 * `path` is a file, a folder of perf record --threads, or "-" for standard input. On success the
 * caller owns *recording; on failure it is NULL.
 */
TALLY_API struct tally_error *tally_recording_open(const char *path,
						   const struct tally_recording_options *options,
						   struct tally_recording **recording);

/*
 * Sets *sample to the next in order of time, valid until the next call, or to NULL at the end. A
 * corrupt file gives an error, as does every call after that.
 */
TALLY_API struct tally_error *tally_recording_next(struct tally_recording *recording,
						   const struct tally_recorded_sample **sample);

/*
 * The current sample's function, then its callers if they were recorded: at least one frame. The
 * array is valid until the next sample. Programs are read only when this first needs them.
 */
TALLY_API struct tally_error *tally_recording_stack(struct tally_recording *recording,
						    const struct tally_frame *const **frames,
						    size_t *count);

/* Its taken branches, newest first, which share its period. Valid until the next sample. */
TALLY_API struct tally_error *tally_recording_branches(struct tally_recording *recording,
						       const struct tally_branch **branches,
						       size_t *count);

/* What an address, such as a branch's, meant to the current sample's process. */
TALLY_API struct tally_error *tally_recording_locate(struct tally_recording *recording,
						     uint64_t address,
						     const struct tally_frame **frame);

/*
 * The source line at the position of one of this recording's frames, in the innermost function that
 * is inlined there. *file is NULL if unknown, and otherwise lives as long as the recording.
 */
TALLY_API struct tally_error *tally_recording_line(struct tally_recording *recording,
						   const struct tally_frame *frame,
						   const char **file, unsigned *line);

/*
 * A sentence that bears on the samples, which lives as long as the recording; NULL past the last.
 * The list grows as files are read, and is whole after the end. `kind` may be NULL.
 */
TALLY_API const char *tally_recording_caveat(const struct tally_recording *recording, size_t index,
					     enum tally_caveat_kind *kind);

/* Samples and other records that the recorder lost. It is complete after the end. */
TALLY_API uint64_t tally_recording_lost(const struct tally_recording *recording);

/* Takes NULL. */
TALLY_API void tally_recording_close(struct tally_recording *recording);

#ifdef __cplusplus
}
#endif

#endif
