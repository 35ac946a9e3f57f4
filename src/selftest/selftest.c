#include "selftest/selftest.h"

#include "base/helper_path.h"
#include "selftest/workload/known.h"

static struct tally_error *check_kernel(struct selftest *test, subject_check *check_branches)
{
	struct selftest_subject subject = { test, SOURCE_MODE_KERNEL };

	TRY(check_counting(&subject));
	TRY(check_sampling(&subject));
	for (size_t i = 0; i < test->machine->core_pmu_count; i++) {
		subject.core = test->machine->pmus.items[i];
		TRY(check_counting(&subject));
		TRY(check_sampling(&subject));
		TRY(check_multiplexing(&subject));
		TRY(check_topdown(&subject));
		TRY(check_branches(&subject));
	}
	return NULL;
}

static struct tally_error *check_soft(struct selftest *test, subject_check *check_branches)
{
	struct selftest_subject subject = { test, SOURCE_MODE_SOFT };

	TRY(check_counting(&subject));
	TRY(check_sampling(&subject));
	return check_branches(&subject);
}

struct tally_error *selftest_run(struct selftest *test, enum source_mode mode,
				 subject_check *check_branches)
{
	TRY(machine_load_pmus(test->machine));
	TRY(helper_path(WORKLOAD_PROGRAM, &test->workload));
	if (mode != SOURCE_MODE_SOFT)
		TRY(check_kernel(test, check_branches));
	return mode == SOURCE_MODE_KERNEL ? NULL : check_soft(test, check_branches);
}

size_t selftest_count(const struct selftest *test, enum selftest_verdict verdict)
{
	size_t count = 0;

	array_for_each(finding, &test->findings)
		count += finding->verdict == verdict;
	return count;
}

void selftest_free(struct selftest *test)
{
	array_free(&test->findings);
	arena_free(&test->arena);
	text_free(&test->workload);
	tally_machine_close(test->machine);
}
