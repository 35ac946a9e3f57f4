/* Each thread's counters, and the sites that give them their meaning. */
#pragma once

#include "translator/core/tool.h"

/* The thread's slot in the session is mapped a second time, as a part of the thread. */
struct slot counters_of(const struct thread *thread);
void counters_read(struct thread *thread, uint64_t counts[SOFT_EVENT_COUNT]);

/* The probe that bumps a site's counter, which for site 0 is none; and the way back. */
struct probe counters_probe(uint32_t site);
uint32_t counters_site_of(struct probe probe);
bool counters_own(struct probe probe);

/* Adds to a site's count, as its probe would. Such additions can be reported. */
typedef void counter_report(struct thread *thread, uint32_t site);
void counters_add(struct thread *thread, uint32_t site, int64_t executions);
void counters_report_additions(counter_report *report);

/* For a later tool's plan(): that of the counters, for the same block. */
struct plan counters_last_plan(void);

/* Of a site's base, from the thread. */
int32_t counters_base_offset(uint32_t site);

/* Has `handler` called when a counter goes below zero. Before any code is translated. */
typedef void counter_alarm(struct thread *thread, const struct whereabouts *found, uint32_t site);
void counters_set_alarms(counter_alarm *handler);

/* Only blocks that may close a loop are to have alarms. `handler` hears of each as it is made. */
typedef void loop_notice(uint32_t site);
void counters_keep_alarms_to_loops(loop_notice *handler);

/* Blocks that are translated from now on count nothing; another tool counts for them. */
void counters_stand_down(void);

/* In sites.c. */

/* Whether a step is one of an event. The taking of a conditional branch has a site of its own. */
bool step_counts_as(struct step step, enum soft_event event);

/* Where a profile puts an instruction. All zeroes is nowhere. */
struct site_place {
	uint32_t file;
	uint64_t offset;
};

/* Under the lock. */
struct site_place sites_place_of(uint64_t pc);

/* For an event that no step tells of. A tool counts it by adding to the site's base. */
uint32_t sites_for_grains(enum soft_event event, struct site_place place);

/* For a block whose steps are told by a struct shape. Likewise. */
uint32_t sites_for_shape(uint32_t shape, struct site_place place);

void sites_start(void);
void sites_narrow(uint64_t pc, struct run_rules *rules);
struct plan sites_plan(const struct block *block);
void sites_recount(struct thread *thread, struct probe probe, struct stretch steps, int change);
