/* A run of selftest: what is tested, and what came of it. */
#pragma once

#include "count/choose.h"

enum verdict {
	VERDICT_PASS,
	VERDICT_FAIL,
	VERDICT_SKIP,
	VERDICT_KINDS,
};

struct finding {
	const char *check;  /* counting, sampling, multiplexing, topdown or branches */
	const char *source; /* kernel, soft, or a core PMU */
	const char *what;
	enum verdict verdict;
	bool has_numbers;
	double expected, measured, tolerance;
	const char *detail; /* why it was skipped, or more about the numbers; or NULL */
	bool has_wasted;
	uint64_t wasted; /* entries of a branch snapshot that the tracer took up */
};

struct selftest {
	struct tally_machine *machine;
	const char *snapshot; /* the file of --machine, or NULL */
	const char *workload; /* the helper's path */
	ARRAY(struct finding) findings;
	struct arena arena;
};

/* Who counts. With a `core`, that PMU does, and the work runs on one of its CPUs. */
struct subject {
	struct selftest *test;
	enum source_mode mode;
	struct pmu *core;
};

/* `tally-workload KIND SIZE` */
struct work {
	const char *kind;
	uint64_t size;
};

/* Each adds its findings. An error is tally's own failure, never a counter's. */
MUST_CHECK struct tally_error *check_counting(const struct subject *subject);
MUST_CHECK struct tally_error *check_multiplexing(const struct subject *subject);
MUST_CHECK struct tally_error *check_topdown(const struct subject *subject);
MUST_CHECK struct tally_error *check_sampling(const struct subject *subject);
MUST_CHECK struct tally_error *check_branches(const struct subject *subject);

void selftest_format_text(const struct selftest *test, struct text *out);
void selftest_format_json(const struct selftest *test, const char *snapshot, struct text *out);
size_t selftest_count(const struct selftest *test, enum verdict verdict);
