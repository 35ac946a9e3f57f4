/* A probe, [cpc:::]EVENT-MODE[-MASK]-PERIOD, from its text to its events. */
#pragma once

#include "event/event.h"

enum probe_mode {
	PROBE_USER,
	PROBE_KERNEL,
	PROBE_ALL,
	PROBE_MODE_COUNT
};

extern const char *const probe_mode_names[PROBE_MODE_COUNT];

/* Some bytes of a probe's text. */
struct probe_part {
	size_t offset, length;
};

struct probe {
	const char *name;                   /* as typed */
	struct probe_part event, mask_text; /* the second is empty without a mask */
	enum probe_mode mode;
	uint64_t mask, period;
	size_t first_origin, end_origin; /* of its events in the list: a name may give several */
};

typedef ARRAY(struct probe) probe_list;

/* Appends the probes of `text`, which has commas between them. Their names live in `arena`. */
MUST_CHECK struct tally_error *probes_parse(probe_list *probes, const char *text,
					    struct arena *arena);

/* An event_adder whose context is a probe_list. */
MUST_CHECK struct tally_error *probes_add_events(void *probes, struct tally_events *list);

void probe_mode_apply(enum probe_mode mode, struct tally_event *event);

static inline bool probe_owns(const struct probe *probe, const struct tally_event *event)
{
	return event->origin >= probe->first_origin && event->origin < probe->end_origin;
}

/* Gives `error` the position of a part, and returns it. */
static inline struct tally_error *probe_blame(const struct probe *probe, struct probe_part part,
					      struct tally_error *error)
{
	return error_at(error, probe->name, part.offset, part.length);
}
