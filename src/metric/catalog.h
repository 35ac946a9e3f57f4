/* The metrics that have a name: the user's, tally's own, and the vendor's. */
#pragma once

#include "machine/machine.h"
#include "metric/builtin.h"
#include "metric/formula.h"

enum metric_origin {
	METRIC_USER,
	METRIC_BUILTIN,
	METRIC_TOPDOWN,
	METRIC_VENDOR,
};

struct metric {
	struct metric_definition definition;
	enum metric_origin origin;
	struct pmu *core;       /* the one kind of core that it is for, or NULL */
	unsigned topdown_level; /* or 0 */
	size_t formula_start;   /* a user's formula follows its name */
	struct formula formula; /* empty until metric_parse() */
	struct metric *namesake;
	bool requested;
};

typedef ARRAY(struct metric *) metric_list;

/* Set `machine` and zero the rest. */
struct catalog {
	struct tally_machine *machine;
	struct arena arena;
	metric_list metrics;
	struct intern names;  /* in lower case */
	metric_list first_of; /* for each name, the head of its chain of namesakes */
	bool loaded[METRIC_VENDOR + 1];
};

/* Loads tally's own metrics or the vendor's, once. */
MUST_CHECK struct tally_error *catalog_load(struct catalog *catalog, enum metric_origin origin);

/* NAME=FORMULA */
MUST_CHECK struct tally_error *catalog_define(struct catalog *catalog, const char *definition,
					      struct metric **metric);

/* Among those loaded, ignoring letter case. With a `core`, only one that suits it. */
struct metric *catalog_find(const struct catalog *catalog, const char *name,
			    enum metric_origin origin, const struct pmu *core);

/* Appends the metrics called `name`, one for each kind of core, or else the group of that name. */
MUST_CHECK struct tally_error *catalog_select(struct catalog *catalog, const char *name,
					      metric_list *selected, bool *is_group);

MUST_CHECK struct tally_error *metric_parse(struct metric *metric);
void catalog_free(struct catalog *catalog);
