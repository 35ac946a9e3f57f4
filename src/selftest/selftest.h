/* A run of selftest: what is tested, and what came of it. */
#pragma once

#include "base/text.h"
#include "launch/choose.h"

enum selftest_verdict {
	VERDICT_PASS,
	VERDICT_FAIL,
	VERDICT_SKIP,
	VERDICT_KINDS,
};

struct selftest_finding {
	const char *check;  /* counting, sampling, multiplexing, topdown or branches */
	const char *source; /* kernel, soft, or a core PMU */
	const char *what;
	enum selftest_verdict verdict;
	bool has_numbers;
	double expected, measured, tolerance;
	const char *detail; /* why it was skipped, or more about the numbers; or NULL */
	bool has_wasted;
	uint64_t wasted; /* entries of a branch snapshot that the tracer took up */
};

struct selftest {
	struct tally_machine *machine;
	const char *snapshot; /* the file of --machine, or NULL */
	struct text workload; /* the helper's path */
	ARRAY(struct selftest_finding) findings;
	struct arena arena;
};

/* Who counts. With a `core`, that PMU does, and the work runs on one of its CPUs. */
struct selftest_subject {
	struct selftest *test;
	enum source_mode mode;
	struct pmu *core;
};

/* `tally-workload KIND SIZE` */
struct work {
	const char *kind;
	uint64_t size;
};

/* Adds its findings. An error is tally's own failure, never a counter's. */
typedef struct tally_error *subject_check(const struct selftest_subject *subject);

MUST_CHECK subject_check check_counting, check_multiplexing, check_topdown, check_sampling;

/*
 * Runs those on each source that `mode` allows, and `check_branches` where there may be snapshots.
 */
MUST_CHECK struct tally_error *selftest_run(struct selftest *test, enum source_mode mode,
					    subject_check *check_branches);
size_t selftest_count(const struct selftest *test, enum selftest_verdict verdict);

/* Closes the machine too. */
void selftest_free(struct selftest *test);
