/* The public API of event lists, and their limits. */
#include "testing.h"

#include "event/event.h"

static struct tally_error *parse_on(const char *snapshot, const char *text,
				    struct tally_events **events)
{
	struct tally_machine_options options = { sizeof(options), snapshot };
	AUTO_MACHINE struct tally_machine *machine = NULL;

	TRY(tally_machine_open(&options, &machine));
	return tally_events_parse(text, machine, events);
}

#define parse(text, events) parse_on(TEST_DATA "/machines/cascadelake.sysfs", text, events)

TEST(a_list_outlives_its_machine)
{
	AUTO_EVENTS struct tally_events *events = NULL;
	struct perf_event_attr attr;

	assert_ok(parse("cpu/event=0xc0,period=7/u,power/energy-pkg/", &events));
	assert_ok(tally_event_attr(tally_events_get(events, 0), &attr, sizeof(attr)));
	assert_true(attr.type == 4 && attr.config == 0xc0 && attr.sample_period == 7 &&
		    attr.exclude_kernel);
	assert_string_equal(tally_event_pmu(tally_events_get(events, 1)), "power");
	assert_string_equal(tally_event_unit(tally_events_get(events, 1)), "Joules");
	assert_null(tally_events_get(events, 2));
}

TEST(config3_needs_room)
{
	AUTO_EVENTS struct tally_events *events = NULL;
	union event_attr attr;

	assert_ok(parse("cpu/config3=9/", &events));
	assert_fails(tally_event_attr(tally_events_get(events, 0), &attr.perf, 128), "larger");
	assert_ok(tally_event_attr(tally_events_get(events, 0), &attr.perf, 136));
	assert_int_equal(attr.words[16], 9);
}

TEST(an_error_has_a_position)
{
	struct tally_events *events = NULL;
	AUTO_ERROR struct tally_error *error = parse("cycles,task-clok", &events);
	size_t offset, length;

	assert_true(error && tally_error_position(error, &offset, &length) && offset == 7 &&
		    length == 9);
}

static struct tally_error *parse_repeated(const char *event, size_t times)
{
	AUTO_EVENTS struct tally_events *events = NULL;
	AUTO_TEXT struct text text = { 0 };

	for (size_t i = 0; i < times; i++)
		text_printf(&text, "%s%s", i ? "," : "", event);
	return parse(text.bytes, &events);
}

TEST(limits)
{
	assert_ok(parse_repeated("cs", 65536));
	assert_fails(parse_repeated("cs", 65537), "limit of 65536");
	assert_fails(parse_repeated("cha/event=1/", 6000), "limit of 65536");
	assert_fails(parse_repeated("stalled-cycles-frontend", 50000), "limit of 1048576 bytes");
}

TEST(options_of_other_releases)
{
	struct {
		struct tally_machine_options known;
		uint64_t newer;
	} options = { .known.size = sizeof(options) };
	struct tally_machine *machine;

	assert_ok(tally_machine_open(&options.known, &machine));
	tally_machine_close(machine);
	options.newer = 1;
	assert_fails(tally_machine_open(&options.known, &machine), "lacks");
	options.known.size = 0;
	assert_fails(tally_machine_open(&options.known, &machine), "size of 0");
}

RUN_TESTS(cmocka_unit_test(a_list_outlives_its_machine), cmocka_unit_test(config3_needs_room),
	  cmocka_unit_test(an_error_has_a_position), cmocka_unit_test(limits),
	  cmocka_unit_test(options_of_other_releases))
