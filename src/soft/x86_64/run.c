#include "soft/x86_64/run.h"

#include "soft/x86_64/cache.h"
#include "soft/x86_64/code_watch.h"
#include "soft/x86_64/counters.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/sampler.h"
#include "soft/x86_64/triggers.h"
#include "soft/x86_64/vdso.h"

#define VSYSCALL_PAGE UINT64_C(0xffffffffff600000)

enum {
	WINDOW_BYTES = 192,
	FOLLOW_LIMIT = 3,
	FOLLOW_REACH = (1 << 30) - 1024, /* so that any two steps are less than 2 GiB apart */
	LEGACY_SYSCALL_VECTOR = 0x80,
	PROFILE_BLOCK_BYTES = 64, /* the bits of site_key.starts */
};

/* A copy of some of the program's code, so that a fault or another thread cannot surprise us. */
struct window_of_code {
	uint64_t start;
	size_t size;
	bool checked;
	uint8_t bytes[WINDOW_BYTES + 2 * INSTRUCTION_LIMIT + 2];
};

/* Appends code from one page. */
static bool extend_window(struct window_of_code *window, size_t most, struct refusal *refusal)
{
	uint64_t address = window->start + window->size;
	size_t size = MIN(most, PAGE_BYTES - address % PAGE_BYTES);
	enum code_kind kind = code_watch_page(address);

	if (kind == CODE_NONE) {
		*refusal = (struct refusal){ .fault = fault_of_fetch(address) };
		if (page_down(address) == VSYSCALL_PAGE)
			refusal->obstacle = OBSTACLE_SYSTEM_CALL;
		return false;
	}
	if (!guest_read(window->bytes + window->size, address, size)) {
		*refusal = (struct refusal){ .fault = { SIGBUS, BUS_ADRERR, address } };
		if (thread_current()->signals.access_fault != SIGBUS)
			refusal->obstacle = OBSTACLE_INSTRUCTION;
		return false;
	}
	window->size += size;
	window->checked |= kind == CODE_CHECKED;
	return true;
}

static bool move_window(struct window_of_code *window, uint64_t pc, struct refusal *refusal)
{
	window->start = pc;
	window->size = 0;
	window->checked = false;
	return extend_window(window, WINDOW_BYTES, refusal);
}

static bool is_translatable(const struct fetched *item, struct refusal *refusal)
{
	switch (item->is.form) {
	case FORM_USES_GS:
		*refusal = (struct refusal){ .obstacle = OBSTACLE_USES_GS };
		return false;
	case FORM_UNSUPPORTED:
		*refusal = (struct refusal){ .obstacle = OBSTACLE_INSTRUCTION };
		return false;
	case FORM_INVALID:
		*refusal = (struct refusal){ .fault = { SIGILL, ILL_ILLOPN, item->pc } };
		return false;
	case FORM_TOO_LONG:
	case FORM_CUT_SHORT:
		*refusal = (struct refusal){ .fault = PROTECTION_FAULT };
		return false;
	default:
		return true;
	}
}

static uint64_t direct_target(const struct fetched *item)
{
	const uint8_t *end = item->bytes + item->is.length;
	int32_t distance;

	if (item->is.immediate_size == sizeof(int8_t))
		distance = (int8_t)end[-1]; /* NOLINT(bugprone-signed-char-misuse): it is signed */
	else
		memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return item->pc + item->is.length + (uint64_t)(int64_t)distance;
}

static void decode_at(const struct window_of_code *window, struct fetched *item)
{
	size_t offset = item->pc - window->start;

	memcpy(item->bytes, window->bytes + offset, INSTRUCTION_LIMIT + 1);
	decode(item->bytes, MIN(window->size - offset, INSTRUCTION_LIMIT), &item->is);
}

static bool fetch(struct window_of_code *window, uint64_t pc, struct fetched *item,
		  struct refusal *refusal)
{
	uint64_t offset = pc - window->start, end = window->start + window->size;
	bool usable = offset < window->size &&
		      (window->size - offset >= INSTRUCTION_LIMIT || end % PAGE_BYTES == 0);

	if (!usable && !move_window(window, pc, refusal))
		return false;
	item->pc = pc;
	item->starts_block = false;
	decode_at(window, item);
	if (item->is.form == FORM_CUT_SHORT) {
		if (!extend_window(window, INSTRUCTION_LIMIT, refusal))
			return false;
		decode_at(window, item);
	}
	if (item->is.form == FORM_INTERRUPT &&
	    item->bytes[item->is.length - 1] != LEGACY_SYSCALL_VECTOR)
		item->is.form = FORM_TRAP;
	if (!is_translatable(item, refusal))
		return false;
	item->target = item->is.branch && !is_indirect(item->is.branch) ? direct_target(item) : 0;
	return true;
}

static struct fetched *find_in_run(struct run *run, uint64_t pc)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->items[i].pc == pc)
			return &run->items[i];
	return NULL;
}

/* Calls between libraries go through a table, which the loader often makes read-only. */
static bool find_constant_target(struct fetched *item)
{
	return item->is.rip_relative && !item->is.through_fs &&
	       code_map_rely_on(operand_address(item)) &&
	       guest_read(&item->target, operand_address(item), sizeof(item->target));
}

/* Going on through a jump or a call saves the jump, and a counter. */
static bool may_follow(struct run *run, struct fetched *item)
{
	if (process.settings.profile || ring_is_inline() || run->checked ||
	    (is_call(item->is.branch) && sampler_reads_stacks()) ||
	    (is_indirect(item->is.branch) && !find_constant_target(item)))
		return false;
	return item->target - run->items[0].pc + FOLLOW_REACH < 2 * (uint64_t)FOLLOW_REACH &&
	       vdso_role_of(item->target) == VDSO_COUNTED && !find_in_run(run, item->target);
}

/* Sets `pc` to the instruction that is to come next in the run, if one is. */
static bool advance(struct run *run, bool alone, size_t *followed, uint64_t *pc)
{
	struct fetched *item = &run->items[run->count - 1];

	*pc = item->pc + item->is.length;
	if (vdso_role_of(item->pc) == VDSO_ENTRY)
		return false;
	if (item->is.form != FORM_PLAIN && item->is.form != FORM_POPF)
		return false;
	if (!item->is.branch)
		return true;
	if (alone)
		return false;
	if (item->is.branch == PERF_BR_COND)
		return !cache_find(*pc, false);
	if (++*followed > FOLLOW_LIMIT || !may_follow(run, item))
		return false;
	*pc = item->target;
	return true;
}

/* A branch within the run then needs no second copy of the code that it lands in. */
static void split_at_targets(struct run *run)
{
	for (size_t i = 0; i < run->count; i++) {
		const struct fetched *item = &run->items[i];
		bool leaves = item->is.branch == PERF_BR_COND ||
			      (item->is.branch == PERF_BR_UNCOND && i + 1 == run->count);
		struct fetched *target = leaves ? find_in_run(run, item->target) : NULL;

		if (target)
			target->starts_block = true;
	}
}

static void split_into_blocks(struct run *run, bool alone)
{
	size_t limit = counters_are_crowded() ? 1 : BLOCK_STEP_LIMIT;

	split_at_targets(run);
	run->items[0].starts_block = true;
	for (size_t first = 0, i = 1; i < run->count; i++) {
		struct fetched *item = &run->items[i];

		/* A store may change the very next instruction. */
		item->starts_block |= item[-1].is.branch == PERF_BR_COND || i - first == limit ||
				      (run->checked && item[-1].is.stores) ||
				      (process.settings.profile &&
				       item->pc - run->items[first].pc >= PROFILE_BLOCK_BYTES);
		if (item->starts_block && alone)
			run->count = i;
		if (item->starts_block)
			first = i;
	}
}

bool run_read(struct run *run, uint64_t pc, bool alone, struct refusal *refusal)
{
	struct window_of_code window;
	size_t followed = 0;

	window.start = window.size = 0;
	run->count = 0;
	do {
		struct fetched *item = &run->items[run->count];
		bool hooked = (run->count || !alone) && triggers_hook_at(pc);

		if ((hooked && run->count) || !fetch(&window, pc, item, refusal) ||
		    (run->count && window.checked != run->checked))
			break;
		if (hooked)
			item->is = (struct instruction){ .form = FORM_HOOK };
		run->checked = window.checked;
		run->count++;
	} while (run->count < RUN_LIMIT && advance(run, alone, &followed, &pc));
	if (run->count)
		split_into_blocks(run, alone);
	return run->count;
}
