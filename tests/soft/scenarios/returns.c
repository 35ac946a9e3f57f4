/* Returns that do not go where their calls would suggest. */
#include <setjmp.h>
#include <stdatomic.h>
#include <ucontext.h>

#include "scenario.h"

enum {
	ROUNDS = 5,
	FAR_APART = 1 << 20,
	LARGE_BYTES = 16 << 20,
};

typedef int caller(void (*function)(void));

/* push %rax; call *%rdi; pop %rcx; mov $1, %eax; ret; and, 11 bytes on, the same with 2 */
static const uint8_t calls_then_answers[] = { 0x50, 0xff, 0xd7, 0x59, 0xb8, 1, 0, 0, 0, 0xc3, 0x90,
					      0x50, 0xff, 0xd7, 0x59, 0xb8, 2, 0, 0, 0, 0xc3 };

enum {
	ANSWER_AT = 5,
	SECOND_AT = 11,
};

static uint8_t *code;

static void nothing(void)
{
}

static void write_caller(void)
{
	code = map_pages(1, RW);
	memcpy(code, calls_then_answers, sizeof(calls_then_answers));
	CHECK(!mprotect(code, PAGE, RX));
}

static void raise_the_answer(void)
{
	CHECK(!mprotect(code, PAGE, RW));
	code[ANSWER_AT]++;
	CHECK(!mprotect(code, PAGE, RX));
}

COUNTED_SCENARIO(return_into_code_that_was_rewritten)
{
	write_caller();
	for (int i = 1; i <= ROUNDS; i++) {
		CHECK_EQUAL(((caller *)code)(nothing), i);
		CHECK_EQUAL(((caller *)code)(raise_the_answer), i + 1);
	}
}

__attribute__((naked)) static void return_to_the_second(void)
{
	__asm__("addq $11, (%rsp); ret");
}

COUNTED_SCENARIO(return_address_is_changed)
{
	write_caller();
	for (int i = 0; i < ROUNDS; i++) {
		CHECK_EQUAL(((caller *)code)(nothing), 1);
		CHECK_EQUAL(((caller *)code)(return_to_the_second), 2);
		CHECK_EQUAL(((caller *)(code + SECOND_AT))(nothing), 2);
	}
}

static long descend(long depth, void (*at_bottom)(void));

static long (*volatile const descend_further)(long, void (*)(void)) = descend;

/* The sum of 1 to `depth`, by way of two places to return to. */
static long descend(long depth, void (*at_bottom)(void))
{
	if (!depth) {
		at_bottom();
		return 0;
	}
	if (depth % 3)
		return descend_further(depth - 1, at_bottom) + depth;
	return depth - (descend_further(depth - 1, at_bottom) ^ -1) - 1;
}

static void check_descent(long depth, void (*at_bottom)(void))
{
	CHECK_EQUAL(descend(depth, at_bottom), depth * (depth + 1) / 2);
}

COUNTED_SCENARIO(returns_from_a_deep_recursion)
{
	check_descent(1000, nothing);
}

static ucontext_t contexts[2];
static int running;

static void yield(void)
{
	running = !running;
	CHECK(!swapcontext(&contexts[!running], &contexts[running]));
}

static void descend_for_ever(void)
{
	for (long depth = 0;; depth++)
		check_descent(depth, yield);
}

COUNTED_SCENARIO(returns_on_two_stacks_in_turn)
{
	CHECK(!getcontext(&contexts[1]));
	contexts[1].uc_stack =
		(stack_t){ .ss_sp = map_pages(FAR_APART / PAGE, RW), .ss_size = FAR_APART };
	makecontext(&contexts[1], descend_for_ever, 0);
	for (int i = 0; i < 2 * ROUNDS; i++)
		check_descent(300 - i, yield);
}

static jmp_buf way_out;

static void jump_out(void)
{
	longjmp(way_out, 1);
}

COUNTED_SCENARIO(calls_that_never_return)
{
	for (volatile int i = 0; i < ROUNDS; i++) {
		if (!setjmp(way_out))
			descend(20 + i, jump_out);
		check_descent(30, nothing);
	}
}

static volatile sig_atomic_t ticks;

static void descend_in_handler(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	check_descent(300, nothing);
	ticks++;
}

SCENARIO(returns_under_a_timer)
{
	handle(SIGALRM, descend_in_handler, 0);
	start_timer(500, 500);
	for (long depth = 0; ticks < 500; depth++)
		check_descent(depth % 600, nothing);
	start_timer(0, 0);
}

static atomic_bool has_grown;

static void map_much_code(void)
{
	int fd = open("padding", O_RDWR | O_CREAT, 0700);

	CHECK(fd >= 0 && !unlink("padding") && !ftruncate(fd, LARGE_BYTES));
	CHECK(mmap(NULL, LARGE_BYTES, RX, MAP_PRIVATE, fd, 0) != MAP_FAILED);
}

static void *descend_until_grown(void *unused)
{
	while (!has_grown)
		check_descent(500, nothing);
	check_descent(500, nothing);
	return unused;
}

COUNTED_SCENARIO(program_becomes_large_within_calls)
{
	check_descent(50, map_much_code);
	check_descent(50, nothing);
}

SCENARIO(program_becomes_large_while_threads_return)
{
	pthread_t threads[] = { start_thread(descend_until_grown, NULL),
				start_thread(descend_until_grown, NULL) };

	usleep(10000);
	check_descent(50, map_much_code);
	has_grown = true;
	join_thread(threads[0]);
	join_thread(threads[1]);
}
