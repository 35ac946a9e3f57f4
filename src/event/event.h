/* An encoded event, and lists of them. */
#pragma once

#include <tally/events.h>

#include "machine/machine.h"
#include "model/setup.h"

enum {
	EVENT_TEXT_LIMIT = 1 << 20, /* bytes in one event string */
	EVENT_LIMIT = 1 << 16,      /* events in one list, after expansion */
	ATTR_SIZE_WITH_CONFIG3 = 136,
	SLOTS_CONFIG = 0x400,
	MOST_PRECISE = 3, /* of precise_ip */
};

/* Room for config3, which is newer than some of the kernel headers that tally is built with. */
union event_attr {
	struct perf_event_attr perf;
	uint64_t words[ATTR_SIZE_WITH_CONFIG3 / sizeof(uint64_t)];
};

/* config, config1, config2 or config3. */
uint64_t attr_config(const union event_attr *attr, unsigned word);
void attr_set_config(union event_attr *attr, unsigned word, uint64_t value);

enum event_source {
	SOURCE_KERNEL,
	SOURCE_SOFT, /* `config` is an enum soft_event */
	SOURCE_TOOL, /* `config` is an enum tool_event */
};

enum tool_event {
	TOOL_DURATION_TIME = 1,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

/* What was done to an event on its way from the string to the plan; for `explain`. */
enum event_change {
	EXPANDED_FOR_HYBRID = 1 << 0,
	EXPANDED_OVER_PMUS = 1 << 1,
	EXPANDED_FROM_PATTERN = 1 << 2,
	SPLIT_BY_PMU = 1 << 3,
	MOVED_TO_LEAD = 1 << 4,
	MOVED_UNDER_SLOTS = 1 << 5,
	ADDED_AS_LEADER = 1 << 6,
	LEFT_BY_TOPDOWN = 1 << 7,
};

enum choice {
	CHOICE_DEFAULT,
	CHOICE_NO,
	CHOICE_YES
};

/* Terms that only sampling uses. period=, freq= and branch_type= go straight into the attr. */
struct sampling_terms {
	const char *call_graph; /* "fp", "dwarf", "lbr", "no" or NULL */
	uint64_t stack_size;
	uint64_t max_events;
	enum choice time;
	enum choice overwrite;
};

struct tally_event {
	union event_attr attr;
	enum event_source source;
	struct pmu *pmu; /* NULL for tool events, and for a type that no PMU has */

	const char *label;      /* as typed, or its name= */
	const char *name;       /* perf's: the label, less the modifiers of some kinds of event */
	const char *alias;      /* the sysfs or vendor event that it came from, or NULL */
	const char *group_pmu;  /* whose group it is in; set by regrouping */
	const char *group_name; /* or NULL */
	const char *unit;
	const char *filter; /* for a tracepoint, or NULL */
	const char *cgroup; /* or NULL */
	double scale;

	size_t origin; /* numbers events as written; the expansions of one over PMUs share it */
	size_t group;  /* numbers groups: as written, and after regrouping as they will be opened */
	size_t leader; /* an index; set by regrouping */
	unsigned changes; /* of enum event_change */

	struct sampling_terms sampling;
	enum choice inherit;
	bool named;            /* by name= */
	bool privilege_chosen; /* by u, k or h */
	bool guest_chosen;     /* by G or H */
	bool group_pinned;     /* D and e on its group: for whichever events come to lead */
	bool group_exclusive;
	bool precise_max;
	bool sample_read;
	bool weak;
	bool percore;
	bool snapshot;
};

struct tally_events {
	struct tally_machine *machine;
	struct arena arena;
	ARRAY(struct tally_event) events;
	ARRAY(const char *) warnings;
	size_t origin_count;
	size_t group_count;
	struct model_setup model; /* for its modelled events; the usual one at first */

	/* These steer what is added next. */
	bool prefer_soft;            /* instructions and branches mean the software PMU's */
	bool use_models;             /* and so do cycles and the other events that it models */
	const struct pmu *only_core; /* leave out the other kinds of core when expanding */
};

/* Add strings to a list (one that fails adds nothing), and regroup once they are all in. */
MUST_CHECK struct tally_error *events_new(struct tally_machine *machine,
					  struct tally_events **list);
MUST_CHECK struct tally_error *events_add(struct tally_events *list, const char *text);
MUST_CHECK struct tally_error *events_regroup(struct tally_events *list);

/* Appends one finished event. Its origin and group are the caller's to set. */
MUST_CHECK struct tally_error *events_append(struct tally_events *list,
					     const struct tally_event *event);
RETURNS_ERROR struct tally_error *events_too_many(void);
MUST_CHECK struct tally_error *events_warn(struct tally_events *list, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* The index after the last member of the group that starts at `leader`. */
size_t events_group_end(const struct tally_events *list, size_t leader);

/* Whether it is this generic event, on whichever core PMU. */
bool event_is(const struct tally_event *event, uint32_t type, uint64_t config);
bool event_is_clock(const struct tally_event *event);

/* Intel's topdown events, known by their encoding. */
bool event_is_slots(const struct tally_event *event);
bool event_is_topdown_metric(const struct tally_event *event);

/* What has to count beside mem-loads, from Sapphire Rapids and Alder Lake on. */
bool event_is_mem_loads_aux(const struct tally_event *event);

/* Whether two events leave out the same privilege levels. */
bool event_same_privilege(const struct tally_event *a, const struct tally_event *b);

/* "cpu_core/cycles/u" for "cycles:u": a name that tells the expansions of one event apart. */
void event_format_with_pmu(const struct tally_event *event, struct text *out);

DEFINE_CLEANUP(tally_events_free, struct tally_events *)
#define AUTO_EVENTS CLEANUP(tally_events_free_p)
