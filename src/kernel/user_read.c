#include "kernel/user_read.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#if defined(__x86_64__)
enum {
	HAS_USER_READS = true
};

static uint64_t read_counter(uint32_t number)
{
	return __builtin_ia32_rdpmc((int)number);
}

static uint64_t read_clock(void)
{
	return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)
enum {
	HAS_USER_READS = true,
	CYCLE_COUNTER = 31
};

#define READ_REGISTER(name)                                       \
	({                                                        \
		uint64_t value_;                                  \
		__asm__ volatile("mrs %0, " name : "=r"(value_)); \
		value_;                                           \
	})

/* The register's name is part of the instruction, so each counter needs a case of its own. */
#define CASE(number) \
	case number: \
		return READ_REGISTER("pmevcntr" #number "_el0")
#define FIVE_CASES(a, b, c, d, e) \
	CASE(a);                  \
	CASE(b);                  \
	CASE(c);                  \
	CASE(d);                  \
	CASE(e)

static uint64_t read_counter(uint32_t number)
{
	switch (number) {
		FIVE_CASES(0, 1, 2, 3, 4);
		FIVE_CASES(5, 6, 7, 8, 9);
		FIVE_CASES(10, 11, 12, 13, 14);
		FIVE_CASES(15, 16, 17, 18, 19);
		FIVE_CASES(20, 21, 22, 23, 24);
		FIVE_CASES(25, 26, 27, 28, 29);
		CASE(30);
	case CYCLE_COUNTER:
		return READ_REGISTER("pmccntr_el0");
	default:
		return READ_REGISTER("s3_3_c9_c4_0"); /* pmicntr_el0, which assemblers lack */
	}
}

static uint64_t read_clock(void)
{
	return READ_REGISTER("cntvct_el0");
}

#else
enum {
	HAS_USER_READS = false
};
#define read_counter(number) 0
#define read_clock() 0
#endif

/* It has a page to itself, which the kernel zeroes in a forked child. */
struct user_reader {
	bool valid;
	pthread_t owner;
};

struct user_reader *user_reader_new(void)
{
	struct user_reader *reader = mmap(NULL, sizeof(*reader), PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (reader == MAP_FAILED)
		return NULL;
	if (madvise(reader, sizeof(*reader), MADV_WIPEONFORK)) {
		user_reader_free(reader);
		return NULL;
	}
	*reader = (struct user_reader){ true, pthread_self() };
	return reader;
}

bool user_reader_was_forked(const struct user_reader *reader)
{
	return !reader->valid;
}

void user_reader_free(struct user_reader *reader)
{
	if (reader)
		munmap(reader, sizeof(*reader));
}

/* Topdown's registers hold fractions, which only the kernel turns into counts. */
bool user_read_suits(const struct tally_event *event)
{
	return HAS_USER_READS && event->pmu && event->pmu->is_core && !event_is_slots(event) &&
	       !event_is_topdown_metric(event);
}

void user_read_request(const struct tally_event *event, union event_attr *attr)
{
	const struct pmu_format *flag;

	if (!user_read_suits(event) || error_discard(pmu_find_format(event->pmu, "rdpmc", &flag)) ||
	    !flag)
		return;
	attr_set_config(attr, flag->word, attr_config(attr, flag->word) | flag->mask);
}

struct perf_event_mmap_page *user_page_map(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

void user_page_unmap(struct perf_event_mmap_page *page)
{
	if (page)
		munmap(page, getpagesize());
}

static uint64_t sign_extend(uint64_t value, unsigned width)
{
	uint64_t sign = UINT64_C(1) << ((width - 1) % 64);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* Nanoseconds since the kernel last wrote the page's times. */
static uint64_t time_since_update(const volatile struct perf_event_mmap_page *page)
{
	uint64_t ticks = read_clock(), multiplier = page->time_mult;
	unsigned shift = page->time_shift;

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);

	uint64_t high = ticks >> shift, low = ticks - (high << shift);

	return page->time_offset + high * multiplier + (low * multiplier >> shift);
}

bool user_read(const struct user_reader *reader, const volatile struct perf_event_mmap_page *page,
	       struct raw_count *count)
{
	if (!page || !reader->valid || !pthread_equal(reader->owner, pthread_self()))
		return false;
	for (;;) {
		uint32_t sequence = page->lock;

		atomic_signal_fence(memory_order_seq_cst);

		uint32_t index = page->index;

		if (!index || !page->cap_user_rdpmc || !page->cap_user_time)
			return false;
		count->value = page->offset + sign_extend(read_counter(index - 1), page->pmc_width);

		uint64_t since = time_since_update(page);

		count->enabled = page->time_enabled + since;
		count->running = page->time_running + since;
		atomic_signal_fence(memory_order_seq_cst);
		if (page->lock == sequence)
			return true;
	}
}
