/* Every event that a machine has a name for. */
#pragma once

#include "event/event.h"

enum catalog_kind {
	CATALOG_HARDWARE,
	CATALOG_SOFTWARE,
	CATALOG_TOOL,
	CATALOG_CACHE,
	CATALOG_SOFT,
	CATALOG_SYSFS,
	CATALOG_VENDOR,
	CATALOG_BREAKPOINT,
	CATALOG_TRACEPOINT,
	CATALOG_KIND_COUNT,
};

/* Valid during the visit. All but `name` may be NULL. */
struct event_entry {
	enum catalog_kind kind;
	const char *name; /* as it is typed, with FIELD=? for each parameter */
	const char *other_name;
	const char *pmu;
	const char *description;
	const char *note; /* why it cannot be counted here */
	const struct pmu_alias *alias;
	ARRAY(const char *) parameters;
	bool modelled;
};

typedef struct tally_error *event_entry_visitor(void *context, const struct event_entry *entry);

MUST_CHECK struct tally_error *event_catalog_each(struct tally_machine *machine,
						  enum catalog_kind kind,
						  event_entry_visitor *visit, void *context);
