/* The letters after an event or a group: u k h I G H p P S D W e. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

/* Whether these bytes are all modifier letters. */
bool modifiers_look_valid(const char *text, size_t length);

enum modifier_scope {
	ON_EVENT,
	ON_GROUP
};

/* Applies `modifiers`, if present, to the list's events from `first` on. */
MUST_CHECK struct tally_error *modifiers_apply(struct tally_events *list, size_t first,
					       const struct syntax *tree,
					       const struct token *modifiers,
					       enum modifier_scope scope);

/* For --all-user and --all-kernel: limits the events that have no u, k or h of their own. */
void events_default_privilege(struct tally_events *list, bool user, bool kernel);
