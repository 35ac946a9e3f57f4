/* Threads: how they begin and end, and that they run at the same time. */
#include <stdatomic.h>
#include <time.h>

#include "scenario.h"

static atomic_long total;
static __thread long own = 5;

static void *add_own(void *amount)
{
	CHECK_EQUAL(own, 5);
	own += (long)amount;
	total += own;
	return NULL;
}

SCENARIO(thousands_of_threads_in_turn)
{
	for (int i = 0; i < 3000; i++)
		join_thread(start_thread(add_own, (void *)1));
	CHECK(total == 18000 && own == 5);
}

static pthread_barrier_t barrier;

static void *meet(void *amount)
{
	pthread_barrier_wait(&barrier);
	return add_own(amount);
}

SCENARIO(hundreds_of_threads_at_once)
{
	pthread_t threads[300];

	CHECK(!pthread_barrier_init(&barrier, NULL, 300));
	for (int i = 0; i < 300; i++)
		threads[i] = start_thread(meet, NULL);
	for (int i = 0; i < 300; i++)
		join_thread(threads[i]);
	CHECK_EQUAL(total, 1500);
}

/* Spins without a system call, so a translator that ran one thread at a time would hang. */
static void *take_turns(void *parity)
{
	for (int i = 0; i < 10; i++) {
		while (total % 2 != (long)parity)
			;
		for (int j = 0; j < 100001; j++)
			own++;
		total++;
	}
	return NULL;
}

SCENARIO(spinning_threads_both_advance)
{
	pthread_t other = start_thread(take_turns, (void *)1);

	take_turns(NULL);
	join_thread(other);
	CHECK_EQUAL(total, 20);
}

static void note_cleanup(void *unused)
{
	(void)unused;
	total++;
}

static void *wait_forever(void *asynchronous)
{
	pthread_cleanup_push(note_cleanup, NULL);
	if (asynchronous)
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	pthread_barrier_wait(&barrier);
	while (total >= 0)
		if (!asynchronous)
			pause();
	pthread_cleanup_pop(0);
	return NULL;
}

SCENARIO(threads_are_cancelled)
{
	CHECK(!pthread_barrier_init(&barrier, NULL, 2));
	for (long i = 0; i < 10; i++) {
		pthread_t thread = start_thread(wait_forever, (void *)(i % 2));

		pthread_barrier_wait(&barrier);
		usleep(500);
		CHECK(!pthread_cancel(thread) && join_thread(thread) == PTHREAD_CANCELED);
	}
	CHECK_EQUAL(total, 10);
}

static void *outlive(void *first)
{
	join_thread((pthread_t)first);
	puts("the second thread ends the process");
	return NULL;
}

SCENARIO(first_thread_ends_first)
{
	start_thread(outlive, (void *)pthread_self());
	pthread_exit(NULL);
}

static void *lock_and_die(void *mutex)
{
	CHECK(!pthread_mutex_lock(mutex));
	return NULL;
}

SCENARIO(robust_mutex_outlives_its_owner)
{
	pthread_mutexattr_t robust;
	pthread_mutex_t mutex;

	CHECK(!pthread_mutexattr_init(&robust));
	CHECK(!pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST));
	CHECK(!pthread_mutex_init(&mutex, &robust));
	join_thread(start_thread(lock_and_die, &mutex));
	CHECK_EQUAL(pthread_mutex_lock(&mutex), EOWNERDEAD);
}

/* Keeps the translator at work, and so holding its locks. */
static void *run_new_code(void *unused)
{
	for (;;) {
		uint8_t *code = memset(map_pages(1, RW), 0x90, PAGE);

		code[PAGE - 1] = 0xc3;
		CHECK(!mprotect(code, PAGE, RX));
		((void (*)(void))code)();
		CHECK(!munmap(code, PAGE));
	}
	return unused;
}

static void start_another_thread(void)
{
	join_thread(start_thread(add_own, NULL));
}

SCENARIO(fork_and_exit_while_threads_are_busy)
{
	start_thread(run_new_code, NULL);
	for (int i = 0; i < 40; i++)
		CHECK(!status_in_child(start_another_thread));
}

static void *read_the_clock(void *unused)
{
	struct timespec before = { 0 }, now;

	for (int i = 0; i < 20000; i++, before = now) {
		CHECK(!clock_gettime(CLOCK_MONOTONIC, &now));
		CHECK(now.tv_sec > before.tv_sec || now.tv_nsec >= before.tv_nsec);
	}
	CHECK(sched_getcpu() >= 0);
	return unused;
}

/* glibc signals every thread to change its user. */
SCENARIO(threads_use_the_vdso_and_follow_setuid)
{
	pthread_t thread = start_thread(read_the_clock, NULL);

	CHECK(!setuid(getuid()));
	join_thread(thread);
}
