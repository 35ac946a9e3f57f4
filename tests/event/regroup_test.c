/* Properties of the order and of regrouping, on seeded random event strings. */
#include "testing.h"

#include "event/order.h"

enum {
	ROUNDS = 1500
};

static const char *const machines[] = { TEST_DATA "/machines/sapphirerapids.sysfs",
					TEST_DATA "/machines/alderlake.sysfs" };

static void random_event(uint64_t *seed, struct text *out)
{
	static const char *const names[] = {
		"slots",
		"slots:u",
		"topdown-retiring",
		"topdown-retiring:u",
		"topdown-fe-bound",
		"r8300",
		"cycles",
		"instructions",
		"r412e",
		"faults",
		"msr/tsc/",
		"power/energy-pkg/",
		"duration_time",
		"soft/calls/",
	};

	text_append_string(out, names[random_below(seed, COUNT_OF(names))]);
}

static void random_string(uint64_t *seed, struct text *out)
{
	for (size_t items = 1 + random_below(seed, 5); items--;) {
		size_t members = random_below(seed, 2) ? 0 : 1 + random_below(seed, 4);

		if (!members)
			random_event(seed, out);
		for (size_t i = 0; i < members; i++) {
			text_append_char(out, i ? ',' : '{');
			random_event(seed, out);
		}
		text_printf(out, "%s%s", members ? "}" : "", items ? "," : "");
	}
}

static void for_random_lists(void (*check)(struct tally_events *list, const char *text))
{
	for (size_t i = 0; i < COUNT_OF(machines); i++) {
		struct tally_machine_options options = { sizeof(options), machines[i] };
		AUTO_MACHINE struct tally_machine *machine = NULL;
		uint64_t seed = 2024;

		assert_ok(tally_machine_open(&options, &machine));
		for (int round = 0; round < ROUNDS; round++) {
			AUTO_EVENTS struct tally_events *list = NULL;
			AUTO_TEXT struct text text = { 0 };

			random_string(&seed, &text);
			assert_ok(events_new(machine, &list));
			assert_ok(events_add(list, text.bytes));
			check(list, text.bytes);
		}
	}
}

static int sign(int value)
{
	return COMPARE(value, 0);
}

static void check_order(struct tally_events *list, const char *text)
{
	struct rank ranks[64];
	const struct rank *end = ranks + list->events.count;

	assert_in_range(list->events.count, 1, COUNT_OF(ranks));
	rank_events(list, ranks);
	for (const struct rank *a = ranks; a < end; a++) {
		for (const struct rank *b = ranks; b < end; b++) {
			if (sign(rank_compare(a, b)) != -sign(rank_compare(b, a)) ||
			    !rank_compare(a, b) != (a == b))
				fail_msg("not antisymmetric: %s", text);
			for (const struct rank *c = ranks; c < end && rank_compare(a, b) < 0; c++)
				if (rank_compare(b, c) < 0 && rank_compare(a, c) >= 0)
					fail_msg("not transitive: %s", text);
		}
	}
}

static void describe(const struct tally_events *list, struct text *out)
{
	array_for_each(event, &list->events)
		text_printf(out, "%zu:%s:%s:%zu ", event->origin, event->label,
			    tally_event_pmu(event), event->leader);
}

static void check_stable(struct tally_events *list, const char *text)
{
	AUTO_TEXT struct text once = { 0 }, twice = { 0 };

	assert_ok(events_regroup(list));
	describe(list, &once);
	assert_ok(events_regroup(list));
	describe(list, &twice);
	if (strcmp(text_string(&once), text_string(&twice)))
		fail_msg("%s: %s, then %s", text, once.bytes, twice.bytes);
}

static bool needs_own_group(const struct tally_event *event)
{
	return event->pmu && !pmu_is_software(event->pmu);
}

static void check_acceptable(struct tally_events *list, const char *text)
{
	size_t written = list->events.count;
	const struct pmu *group_pmu = NULL;

	assert_ok(events_regroup(list));
	array_for_each(event, &list->events) {
		const struct tally_event *leader = &list->events.items[event->leader];

		written -= !(event->changes & ADDED_AS_LEADER);
		if (event == leader)
			group_pmu = NULL;
		else if (event[-1].leader != event->leader || event_is_slots(event))
			fail_msg("%s: a group is not in one piece, or slots does not lead", text);
		if (event_is_topdown_metric(event) && !event_is_slots(leader))
			fail_msg("%s: %s is not under slots", text, event->label);
		if (needs_own_group(event) && group_pmu && group_pmu != event->pmu)
			fail_msg("%s: two PMUs in a group", text);
		group_pmu = needs_own_group(event) ? event->pmu : group_pmu;
	}
	assert_int_equal(written, 0);
}

TEST(the_order_is_antisymmetric_and_transitive)
{
	for_random_lists(check_order);
}

TEST(regrouping_twice_changes_nothing)
{
	for_random_lists(check_stable);
}

TEST(no_event_is_lost_and_every_group_is_one_the_kernel_takes)
{
	for_random_lists(check_acceptable);
}

RUN_TESTS(cmocka_unit_test(the_order_is_antisymmetric_and_transitive),
	  cmocka_unit_test(regrouping_twice_changes_nothing),
	  cmocka_unit_test(no_event_is_lost_and_every_group_is_one_the_kernel_takes))
