/* perf's event language: from a string to events, encoded and grouped. Nothing is opened. */
#ifndef TALLY_EVENTS_H
#define TALLY_EVENTS_H

#include <linux/perf_event.h>

#include <tally/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tally_events;
struct tally_event; /* it and its strings live as long as their list */

/* A NULL machine is this one. On success the caller owns *events; on failure it is NULL. */
TALLY_API struct tally_error *tally_events_parse(const char *text, struct tally_machine *machine,
						 struct tally_events **events);

/* Takes NULL. */
TALLY_API void tally_events_free(struct tally_events *events);

/* Counted after expansion: one name may give an event for each of several PMUs. */
TALLY_API size_t tally_events_count(const struct tally_events *events);

/* In the order to open them: a group's members follow its leader. NULL past the end. */
TALLY_API const struct tally_event *tally_events_get(const struct tally_events *events,
						     size_t index);

/* What was accepted but may not be what was meant. NULL past the last warning. */
TALLY_API const char *tally_events_warning(const struct tally_events *events, size_t index);

/* As it was typed. */
TALLY_API const char *tally_event_name(const struct tally_event *event);

/* NULL if no PMU of the machine has the event's type. */
TALLY_API const char *tally_event_pmu(const struct tally_event *event);

/* The index of its group's leader. An event that stands alone leads itself. */
TALLY_API size_t tally_event_leader(const struct tally_event *event);

/* A count times the scale is in the unit, which is "" for plain counts. */
TALLY_API double tally_event_scale(const struct tally_event *event);
TALLY_API const char *tally_event_unit(const struct tally_event *event);

/*
 * Fills in `attr`, of `size` bytes, for perf_event_open(2). Fails for an event that tally counts
 * itself, such as duration_time, or that needs a field beyond `size`.
 */
TALLY_API struct tally_error *tally_event_attr(const struct tally_event *event,
					       struct perf_event_attr *attr, size_t size);

#ifdef __cplusplus
}
#endif

#endif
