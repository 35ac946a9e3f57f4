/* Turning one written event, on one PMU, into a perf_event_attr. */
#pragma once

#include "event/generic.h"
#include "event/syntax.h"

/* A written event, and the list that its encodings go to. */
struct written {
	struct tally_events *list;
	const struct syntax *tree;
	const struct event_syntax *syntax;
	const char *label; /* the event as typed, in the list's arena */
};

/* An event with its names and defaults, and nothing encoded. */
struct tally_event written_blank(const struct written *written, struct pmu *pmu);

/* Applies the written terms to an event whose PMU's fields they may not use. */
MUST_CHECK struct tally_error *encode_common_terms(const struct written *written,
						   struct tally_event *event);

/* Sets the type and config of a generic event, for event->pmu. */
void encode_generic(const struct generic_event *generic, struct tally_event *event);

/*
 * Encodes the written terms for event->pmu, on top of `alias` if it is not NULL. Without one, a
 * term may name an event.
 */
MUST_CHECK struct tally_error *encode_pmu_terms(const struct written *written,
						const struct pmu_alias *alias,
						struct tally_event *event);
