/* A machine: the PMUs, events and CPUs that event strings are resolved against. */
#ifndef TALLY_MACHINE_H
#define TALLY_MACHINE_H

#include <tally/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It is read as names need it, so only one thread at a time may use it. */
struct tally_machine;

/* Set `size` to sizeof the struct and zero what you do not use. NULL means all defaults. */
struct tally_machine_options {
	size_t size;
	const char *snapshot;   /* a file from `tally machine`; NULL is this machine */
	const char *events_dir; /* vendor event tables; NULL is $TALLY_EVENTS_DIR, if set */
};

/* On success the caller owns *machine; on failure it is NULL. */
TALLY_API struct tally_error *tally_machine_open(const struct tally_machine_options *options,
						 struct tally_machine **machine);

/* Takes NULL. Event lists and counters made from the machine stay valid. */
TALLY_API void tally_machine_close(struct tally_machine *machine);

#ifdef __cplusplus
}
#endif

#endif
