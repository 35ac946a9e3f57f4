/*
 * Snapshots of the hardware's branch record, taken by a BPF program at a trigger. The record runs
 * only while an event asks for it: see kernel/lbr.h.
 */
#pragma once

#include <sys/types.h>

#include "kernel/bpf/protocol.h"
#include "kernel/ring.h"
#include "record/decode.h"

struct snapshotter;

struct snapshot_trigger {
	const char *kernel_function; /* or else a user function: */
	const char *path;
	uint64_t offset;
	bool at_return;
	uint32_t tag; /* the caller's own; comes back in the snapshot */
};

struct hardware_snapshot {
	uint32_t tag;
	int signal; /* 0 at a trigger */
	/*
	 * The same path was taken again, or else the record was empty and this is an earlier one.
	 */
	bool is_unchanged;
	size_t count;
	struct branch_entry
		branches[HARDWARE_DEPTH_LIMIT]; /* newest first; the oldest may be stale */
};

/*
 * `command` is a child that has yet to exec; it and its descendants are watched from then on. With
 * 0, every process but this one is.
 */
MUST_CHECK struct tally_error *snapshotter_open(pid_t command, struct snapshotter **snapshotter);
void snapshotter_close(struct snapshotter *snapshotter);
DEFINE_CLEANUP(snapshotter_close, struct snapshotter *)
#define AUTO_SNAPSHOTTER CLEANUP(snapshotter_close_p)

/* An error if the kernel cannot read this CPU's record, so that no trigger would give branches. */
MUST_CHECK struct tally_error *snapshotter_check(const struct snapshotter *snapshotter);

/* A user function is probed in the command's own process, and not in its children. */
MUST_CHECK struct tally_error *snapshotter_add_trigger(struct snapshotter *snapshotter,
						       const struct snapshot_trigger *trigger);

/* Takes a snapshot when a signal that dumps core finds no handler. */
MUST_CHECK struct tally_error *snapshotter_watch_crashes(struct snapshotter *snapshotter);

/* Crashes are still watched. */
void snapshotter_remove_triggers(struct snapshotter *snapshotter);

/* The attributes to decode its records with. */
const struct perf_event_attr *snapshotter_attr(void);

/*
 * Waits for a snapshot, a signal or the end of the time, then hands over what each CPU holds:
 * samples, and the records of threads and maps that give their addresses meaning.
 */
MUST_CHECK struct tally_error *snapshotter_drain(struct snapshotter *snapshotter,
						 unsigned milliseconds, record_handler *handler,
						 void *context);

/*
 * From a sample's raw data. If the kernel could not read the record, all but the branches are set.
 */
MUST_CHECK struct tally_error *hardware_snapshot_decode(struct cursor raw,
							struct hardware_snapshot *snapshot);
