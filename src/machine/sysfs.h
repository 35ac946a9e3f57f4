/* Files under /sys, of the live machine or of a snapshot. Paths are relative to /sys. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

#define SYSFS_PMUS "bus/event_source/devices"
#define SYSFS_CPUS "devices/system/cpu"
#define SYSFS_NODES "devices/system/node"
#define SYSFS_TRACING "kernel/tracing"

enum {
	SYSFS_VALUE_SIZE = 4096
};

struct tally_machine;

struct listing {
	ARRAY(const char *) names; /* sorted, numbers by value */
	struct arena arena;
};

/* False, with errno set, if the file cannot be read. */
bool sysfs_read(const struct tally_machine *machine, char value[SYSFS_VALUE_SIZE],
		const char *format, ...) PRINTF_LIKE(3, 4);

/* A folder that is missing or unreadable has no names. */
MUST_CHECK struct tally_error *sysfs_list(const struct tally_machine *machine,
					  struct listing *listing, const char *format, ...)
	PRINTF_LIKE(3, 4);

void listing_free(struct listing *listing);
#define AUTO_LISTING CLEANUP(listing_free)
