/* The public sampler, on this process's own page faults. */
#include <sys/mman.h>
#include <sys/wait.h>

#include <tally/sampler.h>

#include "base/clock.h"
#include "probes.h"

enum {
	PAGES = 64
};

struct seen {
	char *pages;
	uint64_t began;
	size_t touches, samples;
	bool maps_this_code;
};

static size_t size_of_pages(void)
{
	return (size_t)PAGES * getpagesize();
}

static void on_sample(void *context, const struct tally_sample *sample)
{
	struct seen *seen = context;

	seen->samples++;
	if (sample->address - (uintptr_t)seen->pages >= size_of_pages())
		return;
	seen->touches++;
	assert_string_equal(sample->event, "page-faults:u");
	assert_int_equal(sample->tid, gettid());
	assert_int_equal(sample->period, 1);
	assert_in_range(sample->time, seen->began, monotonic_ns());
	assert_false(sample->in_kernel);
	assert_true(sample->call_chain_length >= 1);
	assert_int_equal(sample->call_chain[0], sample->ip);
}

static void on_mapping(void *context, const struct tally_mapping *mapping)
{
	if ((uintptr_t)on_mapping - mapping->start < mapping->length)
		((struct seen *)context)->maps_this_code = strstr(mapping->path, "sampler_test");
}

static void touch_afresh(struct seen *seen)
{
	assert_int_equal(madvise(seen->pages, size_of_pages(), MADV_DONTNEED), 0);
	for (size_t at = 0; at < size_of_pages(); at += getpagesize())
		((volatile char *)seen->pages)[at] = 1;
}

static struct tally_sampler *open_or_skip(struct tally_sampler_options options, struct seen *seen)
{
	const struct tally_sample_handlers handlers = { sizeof(handlers), on_sample, on_mapping,
							seen };
	struct tally_sampler *sampler;

	options.size = sizeof(options);
	options.period = 1;
	need_software_events();
	assert_ok(tally_sampler_open("page-faults:u", &options, &handlers, &sampler));
	return sampler;
}

TEST(samples_only_between_start_and_stop)
{
	struct seen seen = { .began = monotonic_ns() };
	struct tally_sampler *sampler =
		open_or_skip((struct tally_sampler_options){ .flags = TALLY_SAMPLE_ADDRESSES |
								      TALLY_SAMPLE_CALL_CHAINS },
			     &seen);

	seen.pages = mmap(NULL, size_of_pages(), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(seen.pages, MAP_FAILED);
	assert_fails(tally_sampler_poll(sampler, 0), "not been started");
	for (size_t round = 1; round <= 2; round++) {
		touch_afresh(&seen);
		assert_ok(tally_sampler_start(sampler));
		touch_afresh(&seen);
		assert_ok(tally_sampler_poll(sampler, 0));
		touch_afresh(&seen);
		assert_ok(tally_sampler_stop(sampler));
		assert_int_equal(seen.touches, round * 2 * PAGES);
	}
	assert_true(seen.maps_this_code);
	assert_false(tally_sampler_ended(sampler, NULL));
	assert_int_equal(tally_sampler_lost(sampler), 0);
	tally_sampler_close(sampler);
	munmap(seen.pages, size_of_pages());
}

TEST(a_command_ends_with_its_status)
{
	struct seen seen = { .pages = (char *)&seen }; /* no sample has an address */
	struct tally_sampler *sampler = open_or_skip(
		(struct tally_sampler_options){ .command =
							(char *[]){ "sh", "-c", "exit 5", NULL } },
		&seen);
	int status;

	assert_ok(tally_sampler_start(sampler));
	while (!tally_sampler_ended(sampler, &status))
		assert_ok(tally_sampler_poll(sampler, 1000));
	assert_int_equal(WEXITSTATUS(status), 5);
	assert_true(seen.samples > 10);
	tally_sampler_close(sampler);
}

/* The child waits until the command has been reaped, and then for a moment more. */
TEST(a_child_that_outlives_the_command_is_waited_for_or_named)
{
	char *command[] = { "sh", "-c", "(while kill -0 $$; do :; done; sleep 2) >&- 2>&- &",
			    NULL };

	for (int waits = 0; waits < 2; waits++) {
		struct seen seen = { .pages = (char *)&seen, .began = monotonic_ns() };
		struct tally_sampler *sampler = open_or_skip(
			(struct tally_sampler_options){
				.flags = waits ? TALLY_SAMPLE_WHOLE_TREE : 0, .command = command },
			&seen);

		assert_ok(tally_sampler_start(sampler));
		while (!tally_sampler_ended(sampler, NULL))
			assert_ok(tally_sampler_poll(sampler, 1000));
		if (waits) {
			assert_null(tally_sampler_partial(sampler));
			assert_true(monotonic_ns() - seen.began >= 2 * NS_PER_SECOND);
		} else {
			assert_non_null(strstr(tally_sampler_partial(sampler), "outlived"));
			assert_non_null(strstr(tally_sampler_warning(sampler, 0), "partial"));
		}
		tally_sampler_close(sampler);
	}
}

TEST(wrong_options_are_refused)
{
	const size_t size = sizeof(struct tally_sampler_options);
	const struct {
		struct tally_sampler_options options;
		const char *words;
	} cases[] = {
		{ { 0 }, "size" },
		{ { size, .flags = UINT64_C(1) << 40 }, "flags" },
		{ { size, .period = 1, .frequency = 1 }, "both" },
		{ { size, .command = (char *[]){ NULL } }, "empty" },
		{ { size, .pid = INT32_MAX }, "process" },
		{ { size, .flags = TALLY_SAMPLE_SOFT }, "only a command" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct tally_sampler *sampler = (void *)cases;

		assert_fails(tally_sampler_open("cpu-clock", &cases[i].options, NULL, &sampler),
			     cases[i].words);
		assert_null(sampler);
	}
}

RUN_TESTS(cmocka_unit_test(samples_only_between_start_and_stop),
	  cmocka_unit_test(a_command_ends_with_its_status),
	  cmocka_unit_test(a_child_that_outlives_the_command_is_waited_for_or_named),
	  cmocka_unit_test(wrong_options_are_refused))
