#include "measure/comparison.h"

#include "soft/host/soft.h"
#include "testing.h"

enum {
	COUNT = MEASURE_FIRST_EVENT,
	CPU_TIME,
	MEASURES
};

struct story {
	enum gauge_work work;
	double count, cpu_time, wall_time; /* changes; 0.1 is 10% more */
	double noise;                      /* of the times, each way */
};

static struct series series_of(double change, double noise)
{
	struct series series = { .change = { change, change - noise, change + noise } };

	series.verdict = judge_change(series.change, 0.01);
	return series;
}

static void tell(struct story story, struct text *out)
{
	static const char *const names[MEASURES] = { "wall-time", "peak-memory", "count",
						     "cpu-time" };
	struct series first[MEASURES] = { 0 }, second[MEASURES] = {
		[MEASURE_WALL_TIME] = series_of(story.wall_time, story.noise),
		[COUNT] = series_of(story.count, 0),
		[CPU_TIME] = series_of(story.cpu_time, story.noise),
	};
	CLEANUP(comparison_free) struct comparison comparison = { 0 };

	for (size_t m = 0; m < MEASURES; m++)
		assert_ok(array_push(&comparison.measures,
				     (struct compared_measure){ { names[m] } }));
	comparison.measures.items[COUNT].gauge.work = story.work;
	assert_ok(array_push(&comparison.contenders, (struct compared_command){ .series = first }));
	assert_ok(
		array_push(&comparison.contenders, (struct compared_command){ .series = second }));
	assert_ok(comparison_note_disagreements(&comparison));
	array_for_each(note, &comparison.notes)
		text_printf(out, "%s\n", *note);
}

static bool says(struct story story, const char *words)
{
	AUTO_TEXT struct text notes = { 0 };

	tell(story, &notes);
	return strstr(text_string(&notes), words);
}

TEST(opposite_changes_are_named)
{
	assert_true(says((struct story){ WORK_INSTRUCTIONS, 0.095, -0.67, -0.66, 0.02 },
			 "command 2: count changed by +9.5%, but cpu-time by -67.0%"));
	assert_true(says((struct story){ WORK_CYCLES, -0.05, 0.05, 0.05, 0.02 }, "disagree"));
}

TEST(time_that_moves_alone_is_named)
{
	assert_true(says((struct story){ WORK_INSTRUCTIONS, 0, 3, 3, 0.5 }, "cpu-time by +300.0%"));
	assert_true(says((struct story){ WORK_INSTRUCTIONS, -0.02, -0.5, -0.5, 0.1 }, "-50.0%"));
	assert_true(says((struct story){ WORK_CYCLES, 0, 0, 1, 0.1 }, "wall-time by +100.0%"));
}

TEST(a_count_that_moves_alone_is_named)
{
	assert_true(says((struct story){ WORK_INSTRUCTIONS, 0.5, 0, 0, 0.1 }, "by +50.0%"));
	assert_true(says((struct story){ WORK_CYCLES, -0.78, 0, 0, 0.04 }, "by -78.0%"));
}

TEST(agreement_and_noise_pass_in_silence)
{
	static const struct story stories[] = {
		{ WORK_INSTRUCTIONS, 1, 1.5, 1.5, 0.1 },
		{ WORK_INSTRUCTIONS, -0.4, -0.5, -0.5, 0.02 },
		{ WORK_INSTRUCTIONS, 0.5, 0, 0, 0.2 },
		{ WORK_INSTRUCTIONS, 0.1, -0.3, -0.3, 0.4 },
		{ WORK_INSTRUCTIONS, 0, 0.1, 0.1, 0.01 },
		{ WORK_NONE, -0.5, 3, 3, 0.1 },
	};

	for (size_t i = 0; i < COUNT_OF(stories); i++)
		assert_false(says(stories[i], "\n"));
}

TEST(the_advice_fits_what_was_counted)
{
	struct story story = { WORK_INSTRUCTIONS, 0, 3, 3, 0.5 };
	bool has_soft = !error_discard(soft_pmu_available());

	assert_true(says(story, has_soft ? "--soft -e cycles" : "try -e cycles"));
	story.work = WORK_CYCLES;
	assert_false(says(story, "-e cycles"));
	assert_int_equal(says(story, "soft/atomics/ and soft/syscalls/"), has_soft);
}

RUN_TESTS(cmocka_unit_test(opposite_changes_are_named),
	  cmocka_unit_test(time_that_moves_alone_is_named),
	  cmocka_unit_test(a_count_that_moves_alone_is_named),
	  cmocka_unit_test(agreement_and_noise_pass_in_silence),
	  cmocka_unit_test(the_advice_fits_what_was_counted))
