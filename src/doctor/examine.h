/* What can be counted here, found by trying. */
#pragma once

#include "machine/machine.h"

struct finding {
	const char *key;           /* for programs */
	const char *title;         /* for people */
	const char *detail;        /* what more is known of something that works, or NULL */
	struct tally_error *error; /* why it does not work, or NULL */
};

struct examination {
	struct tally_machine *machine;
	ARRAY(struct finding) findings;
	struct arena arena;
};

MUST_CHECK struct tally_error *examine(struct examination *examination);
void examination_free(struct examination *examination);
