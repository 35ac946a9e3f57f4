/* The parts of tally selftest that belong to the command. */
#pragma once

#include "selftest/selftest.h"

/* It runs `tally branches`, and reads what that prints. */
MUST_CHECK struct tally_error *check_branches(const struct selftest_subject *subject);

void selftest_format_text(const struct selftest *test, struct text *out);
void selftest_format_json(const struct selftest *test, const char *snapshot, struct text *out);
