/* What a recording says about itself. In a pipe this comes as records, so it grows while read. */
#pragma once

#include "base/intern.h"
#include "machine/pmu.h"
#include "perfdata/format.h"
#include "perfdata/tracing.h"
#include "record/decode.h"
#include "soft/abi/event.h"
#include "symbol/file/file_stamp.h"

struct recorded_event {
	struct perf_event_attr attr;
	const char *name;
	const char *filter; /* or NULL */
	bool is_named;      /* by the recording, rather than after its attributes */
	size_t index;       /* among the header's events */
	struct words ids;   /* one for each CPU or thread that it was opened on */
};

static inline bool event_is_emulated(const struct recorded_event *event)
{
	return event->attr.type == SOFT_PMU_TYPE;
}

static inline bool recorded_event_is_modelled(const struct recorded_event *event)
{
	return event_is_emulated(event) && soft_event_is_modelled(event->attr.config);
}

struct recorded_build_id {
	const char *path;
	const uint8_t *bytes;
	size_t size;
};

struct recorded_stamp {
	const char *path;
	struct file_number number; /* as in the records of its mappings */
	struct file_stamp stamp;
};

struct recorded_stand_in {
	int32_t pid;
	const char *path, *stand_in;
};

struct recorded_group {
	uint32_t leader, size; /* events from `leader` on */
};

/* Missing strings are NULL. Events and strings never move. */
struct perfdata_header {
	bool is_pipe, big_endian;
	ARRAY(struct recorded_event *) events;
	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kib;
	ARRAY(const char *) command_line;
	ARRAY(struct recorded_build_id) build_ids;
	ARRAY(struct recorded_stamp) stamps;
	ARRAY(struct recorded_stand_in) stand_ins;
	const char *partial; /* why some of the work was not sampled; known only at the end */
	ARRAY(struct recorded_group) groups;
	struct tracing_data tracing;

	bool has_feature[FEATURE_COUNT];
	struct cursor features[FEATURE_COUNT]; /* as stored, for those that are not decoded above */
	uint64_t revision;                     /* rises with every change */

	struct intern ids;
	ARRAY(struct recorded_event *) id_owners;
	struct arena arena;
};

/* These copy what they need. Where they take a pointer to a cursor, damage sets its `overrun`. */
MUST_CHECK struct tally_error *header_add_event(struct perfdata_header *header, struct cursor attr,
						struct cursor ids);
MUST_CHECK struct tally_error *header_add_feature(struct perfdata_header *header, uint64_t feature,
						  struct cursor *in);
MUST_CHECK struct tally_error *header_add_build_ids(struct perfdata_header *header,
						    struct cursor *records);
MUST_CHECK struct tally_error *header_update_event(struct perfdata_header *header,
						   struct cursor *update);

/*
 * The event that has this id, or NULL. `slot`, unless NULL, is set to the id's number: 0, 1, 2...
 */
struct recorded_event *header_event_with_id(const struct perfdata_header *header, uint64_t id,
					    size_t *slot);

/* "hostname", "event_desc"...: as `perf report --header` has them. */
const char *feature_name(enum perfdata_feature feature);

void header_free(struct perfdata_header *header);
