/* Errors for names that are not known, each with the nearest name that is. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

RETURNS_ERROR struct tally_error *suggest_pmu_term(struct pmu *pmu, const char *name);
RETURNS_ERROR struct tally_error *suggest_common_term(const struct term *term, bool on_tracepoint);
RETURNS_ERROR struct tally_error *suggest_event(struct tally_machine *machine, const char *name,
						bool may_be_pmu);
RETURNS_ERROR struct tally_error *suggest_tracepoint(struct tally_machine *machine,
						     const char *system, const char *name);
