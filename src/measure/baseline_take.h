/* Filling in a baseline from this machine and a command. */
#pragma once

#include "measure/baseline.h"
#include "measure/trial.h"

/* All but the counts. */
MUST_CHECK struct tally_error *
baseline_take_circumstances(struct baseline *now, const struct trial *trial, char *const argv[]);

/* Each event's median over `runs`, and the functions of the last run. */
MUST_CHECK struct tally_error *baseline_take_counts(struct baseline *now, struct trial *trial,
						    char *const argv[], size_t runs);

/* Keeps the strings of -e, if the events' names would not give the same events again. */
MUST_CHECK struct tally_error *
baseline_take_selection(struct baseline *now, const struct trial *trial, const string_list *typed);

/* Appends the strings that give the events of `before` again; for an empty one, instructions:u. */
MUST_CHECK struct tally_error *baseline_choose_events(const struct baseline *before,
						      string_list *events);

/* Has the trial run the version of the model that `before` is from, if it is from one. */
void baseline_choose_model(const struct baseline *before, struct trial *trial);
