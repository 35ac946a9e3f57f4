#include "measure/statistics.h"

#include <math.h>

#include "testing.h"

enum {
	MOST_RUNS = 30,
	TRIALS = 4000,
};

#define assert_near(found, wanted, within) assert_true(fabs((found) - (wanted)) <= (within))

static double uniform(uint64_t *seed)
{
	return ((double)(random_next(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

/* Made-up machines: the time that work of size 1 takes in a given round. */
typedef double noise(uint64_t *seed, size_t round);

static double bell(uint64_t *seed, size_t round)
{
	(void)round;
	return 1 + 0.05 * normal(seed);
}

static double skewed(uint64_t *seed, size_t round)
{
	(void)round;
	return exp(0.5 * normal(seed));
}

static double hiccups(uint64_t *seed, size_t round)
{
	return bell(seed, round) * (uniform(seed) < 0.1 ? 5 : 1);
}

static double drifting(uint64_t *seed, size_t round)
{
	return (1 + 0.1 * (double)round) * (1 + 0.002 * normal(seed));
}

static struct relative_change compare(noise *machine, uint64_t *seed, size_t runs, double factor,
				      double critical)
{
	double before[MOST_RUNS], after[MOST_RUNS];

	for (size_t i = 0; i < runs; i++) {
		before[i] = machine(seed, i);
		after[i] = factor * machine(seed, i);
	}
	return estimate_change(before, after, runs, critical);
}

TEST(critical_values_are_those_of_the_t_table)
{
	assert_near(critical_value(0.95, 1, 2), 12.706, 0.001);
	assert_near(critical_value(0.95, 1, 3), 4.303, 0.001);
	assert_near(critical_value(0.95, 1, 10), 2.262, 0.001);
	assert_near(critical_value(0.90, 1, 31), 1.697, 0.001);
	assert_near(critical_value(0.95, 5, 10), 3.250, 0.001);
	assert_near(critical_value(0.95, 1, 10000), 1.960, 0.001);
}

TEST(summary_of_a_textbook_sample)
{
	struct series_summary summary = summarize((double[]){ 4, 2, 4, 4, 5, 5, 9, 7 }, 8);

	assert_true(summary.mean == 5 && summary.minimum == 2 && summary.maximum == 9);
	assert_near(summary.deviation, sqrt(32.0 / 7), 1e-12);
}

/* With a steady baseline it is the plain t interval: 110 +- 4.303 * 10 / sqrt(3). */
TEST(interval_against_a_steady_baseline)
{
	struct relative_change change =
		estimate_change((double[]){ 100, 100, 100 }, (double[]){ 100, 110, 120 }, 3, 4.303);

	assert_near(change.estimate, 0.1, 1e-12);
	assert_near(change.low, 0.1 - 0.24843, 1e-5);
	assert_near(change.high, 0.1 + 0.24843, 1e-5);
}

static double t_statistic(const double *before, const double *after, size_t runs, double change)
{
	double differences[MOST_RUNS];

	for (size_t i = 0; i < runs; i++)
		differences[i] = after[i] - (1 + change) * before[i];

	struct series_summary summary = summarize(differences, runs);

	return summary.mean / summary.deviation * sqrt((double)runs);
}

TEST(interval_ends_where_the_paired_test_starts_to_reject)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < TRIALS; trial++) {
		double before[MOST_RUNS], after[MOST_RUNS];
		size_t runs = 3 + random_below(&seed, 8);

		for (size_t i = 0; i < runs; i++) {
			before[i] = skewed(&seed, i);
			after[i] = 2 * hiccups(&seed, i);
		}

		struct relative_change change = estimate_change(before, after, runs, 4);

		assert_true(change.low <= change.estimate && change.estimate <= change.high);
		if (change.low > -1)
			assert_near(t_statistic(before, after, runs, change.low), 4, 1e-6);
		if (isfinite(change.high))
			assert_near(t_statistic(before, after, runs, change.high), -4, 1e-6);
	}
}

TEST(exact_counts_have_an_exact_change)
{
	const double before[] = { 1e12, 1e12, 1e12 }, after[] = { 1e12 + 1, 1e12 + 1, 1e12 + 1 };
	const double zero[] = { 0, 0, 0 }, rare[] = { 0, 1, 0 };
	struct relative_change change = estimate_change(before, after, 3, 4.3);

	assert_true(change.estimate == 1e-12 && change.low == 1e-12 && change.high == 1e-12);
	assert_int_equal(judge_change(change, 0), VERDICT_HIGHER);
	assert_int_equal(judge_change(change, 0.001), VERDICT_SAME);
	assert_int_equal(judge_change(estimate_change(before, before, 3, 4.3), 0), VERDICT_SAME);
	assert_int_equal(judge_change(estimate_change(zero, zero, 3, 4.3), 0), VERDICT_SAME);
	assert_int_equal(judge_change(estimate_change(zero, before, 3, 4.3), 0.01), VERDICT_HIGHER);
	assert_int_equal(judge_change(estimate_change(before, zero, 3, 4.3), 0.01), VERDICT_LOWER);
	assert_int_equal(judge_change(estimate_change(zero, rare, 3, 4.3), 0.01), VERDICT_UNCLEAR);
	assert_int_equal(judge_change(estimate_change(rare, zero, 3, 4.3), 0.01), VERDICT_UNCLEAR);
}

TEST(a_change_is_real_only_if_the_whole_interval_clears_the_threshold)
{
	assert_int_equal(judge_change((struct relative_change){ 0.05, 0.011, 0.09 }, 0.01),
			 VERDICT_HIGHER);
	assert_int_equal(judge_change((struct relative_change){ 0.05, 0.009, 0.09 }, 0.01),
			 VERDICT_UNCLEAR);
	assert_int_equal(judge_change((struct relative_change){ -0.05, -0.09, -0.011 }, 0.01),
			 VERDICT_LOWER);
	assert_int_equal(judge_change((struct relative_change){ -0.05, -0.09, -0.009 }, 0.01),
			 VERDICT_UNCLEAR);
	assert_int_equal(judge_change((struct relative_change){ 0.005, 0.004, 0.006 }, 0.01),
			 VERDICT_SAME);
}

/* In how many of TRIALS comparisons, of four measures each, is any called different? */
static int false_alarms(noise *machine, size_t runs, double threshold)
{
	double critical = critical_value(0.95, 4, runs);
	uint64_t seed = runs;
	int alarms = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		bool alarm = false;

		for (int measure = 0; measure < 4; measure++)
			alarm |= judge_change(compare(machine, &seed, runs, 1, critical),
					      threshold) >= VERDICT_HIGHER;
		alarms += alarm;
	}
	return alarms;
}

TEST(identical_commands_are_called_different_at_most_at_the_stated_rate)
{
	static noise *const machines[] = { bell, skewed, hiccups, drifting };
	static const size_t runs[] = { 3, 5, 10, MOST_RUNS };
	/* With no threshold, bell-shaped noise is at the limit: so allow for the sampling error. */
	const double stated = 0.05 * TRIALS, sampling_error = 3 * sqrt(stated);

	for (size_t m = 0; m < COUNT_OF(machines); m++) {
		for (size_t r = 0; r < COUNT_OF(runs); r++) {
			assert_true(false_alarms(machines[m], runs[r], 0.01) <= stated);
			assert_true(false_alarms(machines[m], runs[r], 0) <=
				    stated + sampling_error);
		}
	}
}

TEST(intervals_hold_the_true_change_and_see_through_drift)
{
	double critical = critical_value(0.95, 1, 10);
	uint64_t seed = 7;
	int held = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct relative_change change = compare(bell, &seed, 10, 1.3, critical);

		held += change.low <= 0.3 && 0.3 <= change.high;
		assert_int_equal(judge_change(compare(drifting, &seed, 10, 1.02, critical), 0.01),
				 VERDICT_HIGHER);
	}
	assert_near(held, 0.95 * TRIALS, 0.012 * TRIALS);
}

RUN_TESTS(cmocka_unit_test(critical_values_are_those_of_the_t_table),
	  cmocka_unit_test(summary_of_a_textbook_sample),
	  cmocka_unit_test(interval_against_a_steady_baseline),
	  cmocka_unit_test(interval_ends_where_the_paired_test_starts_to_reject),
	  cmocka_unit_test(exact_counts_have_an_exact_change),
	  cmocka_unit_test(a_change_is_real_only_if_the_whole_interval_clears_the_threshold),
	  cmocka_unit_test(identical_commands_are_called_different_at_most_at_the_stated_rate),
	  cmocka_unit_test(intervals_hold_the_true_change_and_see_through_drift))
