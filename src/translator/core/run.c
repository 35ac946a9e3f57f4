#include "translator/core/run.h"

#include "translator/core/arch.h"
#include "translator/core/cache.h"
#include "translator/core/code_watch.h"
#include "translator/core/system.h"
#include "translator/core/tool.h"

enum {
	FOLLOW_REACH = (1 << 30) - 2048, /* so that any two steps are less than 2 GiB apart */
	TAKEN_BITS = 1 << 20,
	LARGE_PROGRAM_BYTES = 8 << 20,
};

struct reader {
	struct run *run;
	struct run_rules rules;
	bool alone;
	struct piece *piece;
	size_t copied;         /* how much of the run's `code` is filled */
	uint64_t page;         /* the last to be read, or 1 */
	uint64_t conditionals; /* a bit for each item that is such a branch */
	uint64_t paired_calls; /* likewise */
	struct refusal *refusal;
};

static bool is_large, pairs_calls;

bool run_style_changes(void)
{
	if (is_large || code_map_bytes_of_code() < LARGE_PROGRAM_BYTES)
		return false;
	is_large = true;
	pairs_calls = arch_can_pair_calls();
	return true;
}

/* By a branch's address. A false match costs only speed. */
static uint64_t ever_taken[TAKEN_BITS / 64];

void run_note_taken(uint64_t pc)
{
	ever_taken[pc / 2 % TAKEN_BITS / 64] |= UINT64_C(1) << pc / 2 % 64;
}

static bool was_ever_taken(uint64_t pc)
{
	return ever_taken[pc / 2 % TAKEN_BITS / 64] >> pc / 2 % 64 & 1;
}

void run_touch_page(struct thread *thread, uint64_t address)
{
	char byte;

	guest_read(&byte, address, sizeof(byte));
	thread->touched[address / PAGE_BYTES % 2] = page_down(address);
}

static bool is_touched(uint64_t page)
{
	return !page || thread_current()->touched[page / PAGE_BYTES % 2] == page;
}

/* Checked code is never mixed with other code, but for an instruction that lies in both. */
static bool enter_page(struct reader *reader, uint64_t address)
{
	struct run *run = reader->run;
	enum code_kind kind = code_watch_page(address);

	if (kind == CODE_NONE) {
		if (!run->count)
			*reader->refusal = system_refuse_fetch(address);
		return false;
	}
	if (process.pages_may_wait && !is_touched(page_down(address))) {
		*reader->refusal = (struct refusal){ .untouched = address };
		return false;
	}
	if (run->count && (kind == CODE_CHECKED) != run->checked)
		return false;
	run->checked |= kind == CODE_CHECKED;
	reader->page = page_down(address);
	return true;
}

/* Copies some more of the piece. */
static bool fetch(struct reader *reader)
{
	uint64_t address = reader->piece->start + (reader->copied - reader->piece->copy);
	size_t size = FETCH_BYTES - address % (FETCH_BYTES / 2);

	__builtin_prefetch((const char *)address + size);
	__builtin_prefetch((const char *)address + size + FETCH_BYTES / 2);
	size = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
	if (page_down(address) != reader->page && !enter_page(reader, address))
		return false;
	if (!guest_copy(reader->run->code + reader->copied, (const void *)address, size)) {
		*reader->refusal = (struct refusal){ .fault = { SIGBUS, BUS_ADRERR, address } };
		if (thread_current()->access_fault != SIGBUS)
			reader->refusal->obstacle = OBSTACLE_INSTRUCTION;
		return false;
	}
	reader->copied += size;
	return true;
}

static void begin_piece(struct reader *reader, uint64_t pc, uint64_t slot)
{
	reader->piece = &reader->run->pieces[reader->run->piece_count++];
	*reader->piece = (struct piece){ pc, pc, slot, reader->copied };
}

static bool may_claim(void)
{
	return process.wants.requests || process.settings.conditions.repeatable ||
	       process.settings.conditions.cpu_model;
}

/* How many of these the rules allow; at least one. */
static size_t count_allowed(const struct reader *reader, struct instruction *items, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((process.wants.requests && arch_claim_request(&items[i])) ||
		    (items[i].variant && arch_claim_for_conditions(&items[i])) ||
		    items[i].pc + items[i].step.length >= reader->rules.end)
			return i + 1;
	return count;
}

/* How many of these come before one that is to start a run of its own; perhaps none. */
static size_t count_steady(const struct run *run, const struct instruction *items, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!items[i].variant || arch_variation(&items[i]) == VARIATION_COUNT)
			continue;
		if (run->count + i)
			return i;
		TOOLS_TELL(varies, items[i].pc, arch_variation(&items[i]));
	}
	return count;
}

/* Adds up to `limit` instructions, of which only the last can be out of the ordinary. */
static bool decode(struct reader *reader, size_t limit)
{
	struct run *run = reader->run;
	struct piece *piece = reader->piece;
	struct instruction *items = run->items + run->count;
	size_t at = piece->copy + (piece->end - piece->start), count = 0;

	while (at == reader->copied || !(count = arch_decode(items, limit, piece->end,
							     run->code + at, reader->copied - at)))
		if (!fetch(reader))
			return false;
	if (reader->rules.end != UINT64_MAX || may_claim())
		count = count_allowed(reader, items, count);
	if (reader->rules.parts_at_variations && !(count = count_steady(run, items, count)))
		return false;

	const struct instruction *last = &items[count - 1];
	bool refused = last->form == FORM_REFUSED;

	if (refused)
		*reader->refusal = arch_refusal(last);
	run->count += count - refused;
	piece->end = last->pc + (refused ? 0 : last->step.length);
	return !refused;
}

static bool is_near(const struct run *run, uint64_t address)
{
	return address - run->items[0].pc + FOLLOW_REACH < 2 * (uint64_t)FOLLOW_REACH;
}

static bool is_fenced(const struct reader *reader, uint64_t address)
{
	return address - reader->rules.fence < reader->rules.fence_size;
}

/* Going on through a jump or a call saves the jump, and the next block's probes. */
static bool may_follow(const struct reader *reader, const struct instruction *branch)
{
	const struct run *run = reader->run;
	uint64_t target = branch->target;

	if (!is_near(run, target) || is_fenced(reader, target))
		return false;
	for (const struct piece *piece = run->pieces; piece <= reader->piece; piece++)
		if (target - piece->start < piece->end - piece->start)
			return false;
	return true;
}

/* Calls between libraries go through a table, which the loader often makes read-only. */
static uint64_t find_constant_target(struct instruction *branch)
{
	uint64_t slot = arch_target_slot(branch);

	return slot && !process.pages_may_wait && code_map_rely_on(slot) &&
			       guest_read(&branch->target, slot, sizeof(branch->target))
		       ? slot
		       : 0;
}

static bool follow(struct reader *reader, struct instruction *branch)
{
	unsigned kind = step_branch(branch->step);
	uint64_t slot = 0;

	if (kind == PERF_BR_RET || reader->run->checked ||
	    reader->run->piece_count > FOLLOW_LIMIT || !reader->rules.follows_jumps ||
	    (is_call(kind) && !reader->rules.follows_calls))
		return false;
	if (is_indirect(kind))
		slot = find_constant_target(branch);
	if ((is_indirect(kind) && !slot) || !may_follow(reader, branch))
		return false;
	begin_piece(reader, branch->target, slot);
	return true;
}

/* One that is not followed can still be linked to its target, and so need no lookup. */
static void bind_last_branch(const struct reader *reader)
{
	struct run *run = reader->run;
	struct instruction *last = &run->items[run->count - 1];
	unsigned kind = step_branch(last->step);

	if (!is_indirect(kind))
		return;
	if (kind != PERF_BR_RET && reader->rules.binds_slots && !reader->alone && !run->checked)
		run->last_slot = find_constant_target(last);
	if (!run->last_slot || !arch_is_address(last->target) || is_fenced(reader, last->target))
		last->target = 0;
}

/* False if the run ends with its last instruction. */
static bool advance(struct reader *reader)
{
	struct run *run = reader->run;
	struct instruction *last = &run->items[run->count - 1];
	unsigned branch = step_branch(last->step);
	bool paired = is_call(branch) && run->pairs_calls;

	if (is_indirect(branch))
		last->target = 0;
	else if (branch)
		cache_expect(last->target);
	reader->conditionals |= (uint64_t)(branch == PERF_BR_COND) << (run->count - 1);
	reader->paired_calls |= (uint64_t)paired << (run->count - 1);
	if (last->form != FORM_PLAIN || run->count == reader->rules.run_steps ||
	    reader->piece->end >= reader->rules.end || (branch && reader->alone))
		return false;
	if (branch == PERF_BR_COND || paired)
		return !cache_find(reader->piece->end, ROLE_CODE);
	return !branch || follow(reader, last);
}

/* The item at `pc`, or `count` if there is none. */
static size_t find_item(const struct run *run, uint64_t pc)
{
	for (const struct piece *piece = run->pieces; piece < run->pieces + run->piece_count;
	     piece++) {
		if (pc - piece->start >= piece->end - piece->start)
			continue;

		const uint8_t *bytes = run->code + piece->copy + (pc - piece->start);
		size_t index = 0;

		for (size_t stride = RUN_LIMIT / 2; stride; stride /= 2) {
			size_t further = MIN(index + stride, run->count - 1);

			index = run->items[further].bytes <= bytes ? further : index;
		}
		if (run->items[index].bytes == bytes)
			return index;
	}
	return run->count;
}

static void start_block_at(struct run *run, size_t index)
{
	if (index < run->count)
		run->block_starts |= UINT64_C(1) << index;
}

/* A branch within the run starts a block, and so needs no second copy of the code there. */
static void split_into_blocks(const struct reader *reader)
{
	struct run *run = reader->run;
	const struct instruction *last = &run->items[run->count - 1];

	run->block_starts = reader->paired_calls << 1;
	for (uint64_t rest = reader->conditionals; rest; rest &= rest - 1) {
		size_t index = (size_t)__builtin_ctzll(rest);
		const struct instruction *branch = &run->items[index];
		size_t target = find_item(run, branch->target);

		start_block_at(run, target);
		if (target < run->count || branch->target < branch->pc || branch->variant ||
		    !reader->rules.has_side_exits || run->checked || was_ever_taken(branch->pc) ||
		    !is_near(run, branch->target))
			start_block_at(run, index + 1);
	}
	if (step_branch(last->step) == PERF_BR_UNCOND)
		start_block_at(run, find_item(run, last->target));
}

size_t run_block_end(const struct run *run, size_t first)
{
	uint64_t later = run->block_starts >> first >> 1;
	size_t end = later ? first + 1 + (size_t)__builtin_ctzll(later) : run->count;

	end = MIN(end, first + run->block_steps);

	/* A store may change the very next instruction. */
	for (size_t i = first + 1; (run->checked || run->block_bytes) && i < end; i++)
		if ((run->checked && (run->items[i - 1].step.kind & STEP_STORES)) ||
		    (run->block_bytes &&
		     run->items[i].pc - run->items[first].pc >= run->block_bytes))
			return i;
	return end;
}

/* A hook is a run of its own, which stands in for an instruction that can be run. */
static void read_with_hooks(struct reader *reader)
{
	struct run *run = reader->run;

	do {
		bool may_hook = run->count || !reader->alone;
		bool hooked = may_hook && tools_want_hook(reader->piece->end);

		if ((hooked && run->count) || !decode(reader, 1))
			return;

		struct instruction *last = &run->items[run->count - 1];
		enum stack_load load = may_hook && reader->rules.hooks_stack_loads
					       ? arch_stack_load(last)
					       : LOAD_NONE;

		if (load && run->count > 1) {
			reader->piece->end = last->pc;
			run->count--;
			return;
		}
		if (hooked || load) {
			*last = (struct instruction){ .pc = last->pc,
						      .bytes = run->code,
						      .form = FORM_HOOK,
						      .variant = (uint8_t)load };
			return;
		}
	} while (advance(reader));
}

bool run_read(struct run *run, uint64_t pc, bool alone, struct refusal *refusal)
{
	struct reader reader = { .run = run,
				 .rules = { .run_steps = RUN_LIMIT,
					    .block_steps = BLOCK_STEP_LIMIT,
					    .end = UINT64_MAX,
					    .follows_jumps = true,
					    .follows_calls = true,
					    .binds_slots = true,
					    .has_side_exits = !is_large,
					    .pairs_calls = pairs_calls && !alone },
				 .alone = alone,
				 .page = 1,
				 .refusal = refusal };

	TOOLS_TELL(narrow, pc, &reader.rules);
	run->count = run->piece_count = 0;
	run->checked = false;
	run->last_slot = 0;
	run->block_steps = reader.rules.block_steps;
	run->block_bytes = reader.rules.block_bytes;
	run->pairs_calls = reader.rules.pairs_calls;
	begin_piece(&reader, pc, 0);
	if (reader.rules.may_hook)
		read_with_hooks(&reader);
	else
		while (decode(&reader, reader.rules.run_steps - run->count) && advance(&reader))
			;
	if (!run->count)
		return false;
	bind_last_branch(&reader);
	split_into_blocks(&reader);
	return true;
}
