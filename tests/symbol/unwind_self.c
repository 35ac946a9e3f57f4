/*
 * Stops itself all over some varied work, and each time unwinds its stack twice: from a copy, as a
 * sample would be, and live with libgcc. Prints the stops, the frames and the disagreements.
 * On x86-64 it stops at every instruction; on arm64, on a timer.
 */
#include <alloca.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unwind.h>

#include "base/array.h"
#include "symbol/unwind/unwind.h"

#define NOINLINE __attribute__((noinline))
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

enum {
	CHAIN_LIMIT = 64,
	STACK_LIMIT = 32768
};

struct segment {
	uint64_t start, size, offset;
	struct image *image;
};

struct chain {
	uint64_t addresses[CHAIN_LIMIT];
	size_t count;
	uint64_t first; /* libgcc starts in the signal handler, above this */
};

static struct symbolizer *symbolizer;
static ARRAY(struct segment) segments;
static uint64_t stack_top;
static volatile size_t stops, frames, disagreements;
static volatile int sink;

static void check(struct tally_error *error)
{
	if (error)
		abort();
}

static int add_segments(struct dl_phdr_info *object, size_t size, void *context)
{
	const char *path = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
	struct image *image;

	(void)size, (void)context;
	check(symbolizer_file(symbolizer, strchr(path, '/') ? path : "[vdso]", NULL, &image));
	for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum;
	     p++)
		if (p->p_type == PT_LOAD)
			check(array_push(&segments,
					 (struct segment){ object->dlpi_addr + p->p_vaddr,
							   p->p_filesz, p->p_offset, image }));
	return 0;
}

static struct image *locate(void *context, uint64_t address, uint64_t *position)
{
	(void)context;
	array_for_each(segment, &segments) {
		*position = address - segment->start + segment->offset;
		if (address - segment->start < segment->size)
			return segment->image;
	}
	return NULL;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
	struct chain *chain = argument;
	uint64_t address = _Unwind_GetIP(context);

	if (address && chain->count < CHAIN_LIMIT && (chain->count || address == chain->first))
		chain->addresses[chain->count++] = address;
	return _URC_NO_REASON;
}

#ifdef __x86_64__
/* Fills `values` in perf's order, and returns the stack pointer. */
static uint64_t read_registers(const mcontext_t *context, struct unwind_sample *sample,
			       uint64_t *values, uint64_t *pc)
{
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_EFL, REG_R8,  REG_R9,
				     REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };

	for (size_t i = 0; i < COUNT_OF(order); i++)
		values[i] = (uint64_t)context->gregs[order[i]];
	sample->machine = UNWIND_X86_64;
	sample->register_mask = 0xff03ff;
	*pc = (uint64_t)context->gregs[REG_RIP];
	return (uint64_t)context->gregs[REG_RSP];
}

/* The trap flag is set and cleared in a signal's saved context, where the rules stay true. */
static void toggle_stepping(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
}

static bool is_enough(void)
{
	return stops > 0;
}
#else
static uint64_t read_registers(const mcontext_t *context, struct unwind_sample *sample,
			       uint64_t *values, uint64_t *pc)
{
	memcpy(values, context->regs, sizeof(context->regs));
	values[31] = context->sp;
	values[32] = *pc = context->pc;
	sample->machine = UNWIND_ARM64;
	sample->register_mask = (UINT64_C(1) << 33) - 1;
	return context->sp;
}

static void toggle_stepping(int signal, siginfo_t *info, void *context)
{
	static struct itimerval timer;

	(void)signal, (void)info, (void)context;
	timer.it_value.tv_usec = timer.it_interval.tv_usec ^= 307;
	setitimer(ITIMER_REAL, &timer, NULL);
}

static bool is_enough(void)
{
	return stops > 2000;
}
#endif

/* The sanitizers would object to the poisoned gaps between their variables. */
UNSANITIZED static void copy_stack(uint64_t *copy, uint64_t address, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*copy); i++)
		copy[i] = ((const volatile uint64_t *)address)[i];
}

static void compare_chains(int signal, siginfo_t *info, void *context)
{
	static uint64_t stack[STACK_LIMIT / sizeof(uint64_t)];
	uint64_t values[33], ours[CHAIN_LIMIT];
	struct unwind_sample sample = { .registers = values, .stack = stack, .locate = locate };
	struct chain theirs = { 0 };
	uint64_t sp = read_registers(&((ucontext_t *)context)->uc_mcontext, &sample, values,
				     &theirs.first);
	size_t count;

	(void)signal, (void)info;
	sample.stack_size = MIN(stack_top - sp, STACK_LIMIT);
	copy_stack(stack, sp, sample.stack_size);
	check(unwind_stack(&sample, ours, CHAIN_LIMIT, &count));
	_Unwind_Backtrace(note_frame, &theirs);
	stops++;
	frames += count;

	/* libgcc gives up in code that has no rules, such as arm64's PLT. */
	bool agree = count == theirs.count || (theirs.count == 1 && count > 3);

	for (size_t i = 0; agree && i < theirs.count; i++)
		agree = theirs.addresses[i] - ours[i] <= (i > 0);
	disagreements += !agree;
}

static int compare_numbers(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* With alloca and alignment, the frame takes DWARF expressions to describe. */
UNSANITIZED NOINLINE static void with_odd_frame(size_t size)
{
	_Alignas(64) int numbers[] = { 3, 1, 2, sink };
	char *text = alloca(size);
	struct timespec now;

	/* The vDSO, lazy binding and a callback from the C library. */
	clock_gettime(CLOCK_MONOTONIC, &now);
	snprintf(text, size, "%d", sink);
	sink += bsearch(numbers, numbers, COUNT_OF(numbers), sizeof(int), compare_numbers) != NULL;
}

UNSANITIZED NOINLINE static void recurse(unsigned depth)
{
	if (depth)
		recurse(depth - 1);
	else
		with_odd_frame(16 + (unsigned)sink % 16);
	sink++;
}

static void work_in_handler(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info, (void)context;
	raise(SIGUSR2);
	while (recurse(3), !is_enough())
		continue;
	raise(SIGUSR2);
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };

	if (sigaction(signal, &action, NULL))
		abort();
}

int main(int argc, char **argv)
{
	(void)argc;
	stack_top = (uintptr_t)argv;
	check(symbolizer_open(NULL, &symbolizer));
	dl_iterate_phdr(add_segments, NULL);
	handle(SIGTRAP, compare_chains);
	handle(SIGALRM, compare_chains);
	handle(SIGUSR2, toggle_stepping);
	handle(SIGUSR1, work_in_handler);
#ifdef __x86_64__
	raise(SIGUSR1);
#else
	/* arm64's signal trampoline has no rules: libgcc knows it by its code. */
	work_in_handler(0, NULL, NULL);
#endif
	printf("%zu %zu %zu\n", stops, frames, disagreements);
	return 0;
}
