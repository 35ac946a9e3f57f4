/* A program that starts again within a launch takes over its translation, and only where it may. */
#include <sys/mman.h>

#include "launching.h"
#include "soft/host/pmu.h"

/* `says` runs the program often enough for a translation to be left and taken. */
#define SCRIPT(steps)                                                                  \
	"set -e; cd \"$(mktemp -d)\"; trap 'rm -r \"$PWD\"' EXIT; cp \"$0\" program; " \
	"says() { for i in 1 2 3 4; do [ \"$(./program)\" = $1 ]; done; }; "           \
	"plug() { printf \"\\270\\\\$1\\0\\0\\0\\303\" 1<>plugin; }; plug 1; says 111; " steps

/* The dynamic loader counts as a program. */
static unsigned programs_reused(const struct soft_pmu *pmu, unsigned least_times)
{
	unsigned count = 0;

	for (size_t i = 0; i < SESSION_PROGRAM_BUCKETS; i++)
		count += pmu->view.shared->programs[i].reuses >= least_times;
	return count;
}

static void need_shelves(const struct soft_pmu *pmu)
{
	void *page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(page, MAP_FAILED);
	if (madvise(page, 1, MADV_POPULATE_WRITE))
		skip_because("needs Linux 5.14");
	assert_int_equal(munmap(page, 1), 0);
	assert_non_null(pmu->store);
}

/* Its counts are worked out at the top of the program. The first two starts find nothing. */
TEST(later_starts_reuse_and_count_the_same)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ .events = EVERY_EVENT });

	need_shelves(pmu);
	assert_int_equal(run(pmu, COMMAND(PROGRAM("counted_many_starts"))), 0);
	assert_int_equal(total(pmu, SOFT_INSTRUCTIONS), 50131);
	assert_int_equal(programs_reused(pmu, 3), 1);
	soft_pmu_close(pmu);
}

TEST(a_dynamic_program_counts_as_at_its_first_start)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ .events = EVERY_EVENT });
	const struct soft_thread *threads;
	size_t count;

	need_shelves(pmu);
	assert_int_equal(run(pmu, COMMAND(PROGRAM("seven_times"), "/bin/true")), 0);
	assert_ok(soft_pmu_read(pmu, &threads, &count));
	assert_int_equal(count, 8);
	for (size_t i = 2; i < count; i++)
		assert_memory_equal(threads[i].counts, threads[1].counts, sizeof(threads->counts));
	assert_int_equal(programs_reused(pmu, 5), 2);
	soft_pmu_close(pmu);
}

static void check_script(const char *script)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 1U << SOFT_INSTRUCTIONS });
	const char *program = PROGRAM("three_answers");

	need_shelves(pmu);
	assert_int_equal(run(pmu, COMMAND("sh", "-c", script, program)), 0);
	assert_null(soft_pmu_partial_reason(pmu));
	assert_int_equal(programs_reused(pmu, 6), 2);
	soft_pmu_close(pmu);
}

TEST(a_program_is_patched_in_place_and_keeps_its_time)
{
	check_script(SCRIPT("sed s/_marker1/_marker7/ program > patched; touch -r program patched; "
			    "cat patched 1<>program; touch -r patched program; says 711"));
}

TEST(a_resolver_chooses_another_function)
{
	check_script(SCRIPT("touch second; says 121; rm second; says 111"));
}

TEST(other_code_is_mapped_at_the_same_address)
{
	check_script(SCRIPT("plug 5; says 115"));
}

TEST(many_start_at_once)
{
	check_script(SCRIPT("for j in 1 2 3 4 5 6 7 8; do says 111 & jobs=\"$jobs $!\"; done; "
			    "for job in $jobs; do wait $job; done"));
}

RUN_TESTS(cmocka_unit_test(later_starts_reuse_and_count_the_same),
	  cmocka_unit_test(a_dynamic_program_counts_as_at_its_first_start),
	  cmocka_unit_test(a_program_is_patched_in_place_and_keeps_its_time),
	  cmocka_unit_test(a_resolver_chooses_another_function),
	  cmocka_unit_test(other_code_is_mapped_at_the_same_address),
	  cmocka_unit_test(many_start_at_once))
