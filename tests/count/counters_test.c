/* Counting a region, on writes to watched variables. */
#include "probes.h"

#include <math.h>
#include <pthread.h>
#include <tally/tally.h>

#ifdef __SANITIZE_ADDRESS__
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
					      void (*on_free)(const volatile void *));
#endif

struct watcher {
	volatile uint64_t variable;
	struct tally_counters *counters;
	uint64_t writes;
	uint64_t counted;
};

static struct tally_error *watch(struct watcher *watcher, const char *others, uint64_t flags)
{
	struct tally_counters_options options = { sizeof(options), NULL, flags };
	char events[128];

	snprintf(events, sizeof(events), "{mem:%p/8:w:u%s}", (const void *)&watcher->variable,
		 others);
	return tally_counters_open(events, &options, &watcher->counters);
}

static void watch_or_skip(struct watcher *watcher, const char *others, uint64_t flags)
{
	need_breakpoints();
	assert_ok(watch(watcher, others, flags));
}

static void *write_variable(void *argument)
{
	struct watcher *watcher = argument;

	for (uint64_t i = 0; i < watcher->writes; i++)
		watcher->variable = i;
	return NULL;
}

static uint64_t count_after(struct watcher *watcher, uint64_t writes)
{
	struct tally_reading reading;

	watcher->writes = writes;
	write_variable(watcher);
	assert_ok(tally_counters_read(watcher->counters, 0, &reading));
	assert_int_equal(reading.status, TALLY_EXACT);
	return reading.count;
}

TEST(counts_only_between_start_and_stop)
{
	struct watcher watcher = { 0 };

	watch_or_skip(&watcher, "", 0);
	assert_int_equal(count_after(&watcher, 1), 0);
	assert_ok(tally_counters_start(watcher.counters));
	assert_int_equal(count_after(&watcher, 20), 20);
	assert_ok(tally_counters_stop(watcher.counters));
	assert_int_equal(count_after(&watcher, 300), 20);
	assert_ok(tally_counters_start(watcher.counters));
	assert_int_equal(count_after(&watcher, 4000), 4020);
	assert_ok(tally_counters_reset(watcher.counters));
	assert_int_equal(count_after(&watcher, 5), 5);
	tally_counters_close(watcher.counters);
}

TEST(readings_come_as_written_and_say_what_is_missing)
{
	struct watcher watcher = { 0 }, strict = { 0 };
	struct tally_reading readings[3];

	watch_or_skip(&watcher, ",99999:1,duration_time", 0);
	assert_ok(tally_counters_start(watcher.counters));
	count_after(&watcher, 7);
	assert_ok(tally_counters_read_all(watcher.counters, readings, 3));
	assert_int_equal(readings[0].count, 7);
	assert_true(readings[1].status == TALLY_NOT_SUPPORTED && isnan(readings[1].value));
	assert_string_equal(readings[1].note, "no PMU has type 99999");
	assert_true(readings[2].count > 0 && !strcmp(readings[2].unit, "ns"));
	assert_fails(tally_counters_read(watcher.counters, 3, readings), "no reading 3");
	assert_fails(watch(&strict, ",99999:1", TALLY_COUNT_STRICT), "99999:1");
	tally_counters_close(watcher.counters);
}

static void *count_own_writes(void *argument)
{
	struct watcher *watcher = argument;
	struct tally_reading reading = { 0 };

	if (!error_discard(watch(watcher, ",faults", 0)) &&
	    !error_discard(tally_counters_start(watcher->counters))) {
		write_variable(watcher);
		error_discard(tally_counters_read(watcher->counters, 0, &reading));
	}
	watcher->counted = reading.count;
	tally_counters_close(watcher->counters);
	return NULL;
}

TEST(separate_handles_work_in_separate_threads)
{
	struct watcher watchers[4] = { 0 };
	pthread_t threads[COUNT_OF(watchers)];

	watch_or_skip(&watchers[0], "", 0);
	tally_counters_close(watchers[0].counters);
	for (size_t i = 0; i < COUNT_OF(watchers); i++) {
		watchers[i].writes = 1000 * (i + 1);
		assert_false(pthread_create(&threads[i], NULL, count_own_writes, &watchers[i]));
	}
	for (size_t i = 0; i < COUNT_OF(watchers); i++) {
		assert_false(pthread_join(threads[i], NULL));
		assert_int_equal(watchers[i].counted, 1000 * (i + 1));
	}
}

TEST(children_count_on_request)
{
	for (uint64_t flags = 0; flags <= TALLY_COUNT_CHILDREN; flags++) {
		struct watcher watcher = { .writes = 50 };
		pthread_t thread;

		watch_or_skip(&watcher, "", flags);
		assert_ok(tally_counters_start(watcher.counters));
		assert_false(pthread_create(&thread, NULL, write_variable, &watcher) ||
			     pthread_join(thread, NULL));
		assert_int_equal(count_after(&watcher, 1), flags ? 51 : 1);
		tally_counters_close(watcher.counters);
	}
}

#ifdef __SANITIZE_ADDRESS__
static volatile unsigned allocations;

static void on_malloc(const volatile void *memory, size_t size)
{
	(void)memory, (void)size;
	allocations++;
}

static void on_free(const volatile void *memory)
{
	(void)memory;
}
#endif

TEST(a_read_allocates_nothing)
{
#ifdef __SANITIZE_ADDRESS__
	struct watcher watcher = { 0 };
	struct tally_reading readings[4];

	watch_or_skip(&watcher, ",faults,99999:1,user_time", 0);
	assert_ok(tally_counters_start(watcher.counters));
	assert_true(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free));
	assert_ok(tally_counters_read_all(watcher.counters, readings, 4));
	assert_ok(tally_counters_read(watcher.counters, 1, readings));
	assert_int_equal(allocations, 0);
	tally_counters_close(watcher.counters);
#else
	skip_because("only in a sanitized build: its hooks count the allocations");
#endif
}

RUN_TESTS(cmocka_unit_test(counts_only_between_start_and_stop),
	  cmocka_unit_test(readings_come_as_written_and_say_what_is_missing),
	  cmocka_unit_test(separate_handles_work_in_separate_threads),
	  cmocka_unit_test(children_count_on_request), cmocka_unit_test(a_read_allocates_nothing))
