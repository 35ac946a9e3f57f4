/* The attributes that sampling would open on machines with a PMU. */
#include "event/terms.h"
#include "sample/plan.h"
#include "testing.h"

struct planned {
	struct tally_events *list;
	struct sample_plan plan;
};

static struct planned plan_for(const char *snapshot, const char *events,
			       struct sample_settings settings)
{
	struct tally_machine *machine;
	struct planned planned;

	assert_ok(tally_machine_open(
		&(struct tally_machine_options){ sizeof(struct tally_machine_options), snapshot },
		&machine));
	assert_ok(tally_events_parse(events, machine, &planned.list));
	tally_machine_close(machine);
	assert_ok(sample_plan_make(&planned.plan, planned.list, &settings, NULL));
	return planned;
}

static const struct perf_event_attr *attr_of(const struct planned *planned, size_t index)
{
	assert_true(index < planned->plan.events.count);
	return &planned->plan.events.items[index].attr.perf;
}

static void planned_free(struct planned *planned)
{
	sample_plan_free(&planned->plan);
	tally_events_free(planned->list);
}

TEST(a_hybrid_gets_a_tracker_for_all_its_cpus)
{
	struct planned planned = plan_for(TEST_DATA "/machines/alderlake.sysfs", "cycles",
					  (struct sample_settings){ .period = 1000 });

	assert_int_equal(planned.plan.events.count, 3);
	for (size_t i = 0; i < 2; i++) {
		assert_non_null(strstr(planned.plan.events.items[i].name, "/cycles/"));
		assert_false(attr_of(&planned, i)->mmap2);
		assert_true(attr_of(&planned, i)->sample_type & PERF_SAMPLE_IDENTIFIER);
	}
	assert_int_equal(attr_of(&planned, 2)->config, PERF_COUNT_SW_DUMMY);
	assert_true(attr_of(&planned, 2)->mmap2 && attr_of(&planned, 2)->comm);
	planned_free(&planned);
}

TEST(branch_filters_reach_the_hardware)
{
	struct sample_settings settings = { 0 };

	assert_ok(branch_filter_parse("any_call,u,save_type", &settings.branch_filter));

	struct planned planned = plan_for(TEST_DATA "/machines/cascadelake.sysfs",
					  "cycles,cpu/event=0xc4,branch_type=cond/", settings);

	assert_true(attr_of(&planned, 0)->sample_type & PERF_SAMPLE_BRANCH_STACK);
	assert_int_equal(attr_of(&planned, 0)->branch_sample_type,
			 PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER |
				 PERF_SAMPLE_BRANCH_TYPE_SAVE);
	assert_int_equal(attr_of(&planned, 1)->branch_sample_type, PERF_SAMPLE_BRANCH_COND);
	planned_free(&planned);
}

TEST(lbr_call_chains_use_the_call_stack_mode)
{
	struct planned planned = plan_for(TEST_DATA "/machines/cascadelake.sysfs", "cycles",
					  (struct sample_settings){ .call_graph = CALL_GRAPH_LBR });
	const uint64_t fields = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_CALLCHAIN;
	const uint64_t mode = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;

	assert_int_equal(attr_of(&planned, 0)->sample_type & fields, fields);
	assert_int_equal(attr_of(&planned, 0)->branch_sample_type & mode, mode);
	planned_free(&planned);
}

TEST(only_the_leader_of_a_read_group_samples)
{
	struct planned planned = plan_for(TEST_DATA "/machines/zen3.sysfs",
					  "{cycles,instructions}:S", (struct sample_settings){ 0 });

	assert_int_equal(attr_of(&planned, 0)->sample_freq, DEFAULT_FREQUENCY);
	assert_true(attr_of(&planned, 0)->sample_type & PERF_SAMPLE_READ);
	assert_int_equal(attr_of(&planned, 0)->read_format, PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	assert_int_equal(attr_of(&planned, 1)->sample_period, 0);
	planned_free(&planned);
}

RUN_TESTS(cmocka_unit_test(a_hybrid_gets_a_tracker_for_all_its_cpus),
	  cmocka_unit_test(branch_filters_reach_the_hardware),
	  cmocka_unit_test(lbr_call_chains_use_the_call_stack_mode),
	  cmocka_unit_test(only_the_leader_of_a_read_group_samples))
