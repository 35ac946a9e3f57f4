/* What snapshot.bpf.c and its loader share. */
#pragma once

#include <linux/perf_event.h>

enum {
	HARDWARE_DEPTH_LIMIT = 32
};

/* Process ids are those of tally's own pid namespace, which the first two members name. */
struct snapshot_settings {
	__u64 namespace_device;
	__u64 namespace_inode;
	__u32 own_pid;
	__u32 command_pid; /* 0 for every process */
	__u32 tag;
	__u32 padding;
};

/*
 * The raw data of a sample. The helper's result is the depth of the record, however few entries
 * it held: the rest are what the driver's buffer for that CPU had in it before.
 */
struct raw_snapshot {
	__u32 tag;
	__u16 signal;
	__u16 is_unchanged; /* since the last read on this CPU */
	__s64 result;       /* the size of the entries in bytes, or minus an errno */
	struct perf_branch_entry entries[HARDWARE_DEPTH_LIMIT];
};
