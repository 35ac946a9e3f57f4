/* Cutting a run into blocks, and having the tools plan and the architecture write each. */
#include "translator/core/translate.h"

#include "translator/core/arch.h"
#include "translator/core/cache.h"
#include "translator/core/tool.h"

/* Returns a bit for each step before the last that branches. */
static uint32_t copy_steps(struct block *block, const struct instruction *items, size_t count)
{
	struct step *steps = block_steps(block);
	uint32_t branches = 0, bit = 0;

	for (size_t i = 0; i < count; i++) {
		steps[i] = items[i].step;
		branches |= bit;
		bit = (uint32_t)(step_branch(items[i].step) != 0) << i;
	}
	block->step_count = (uint8_t)count;
	return branches;
}

static void note_turns(struct block *block, const struct instruction *items, uint32_t branches)
{
	struct turn *turn = block_turns(block);

	for (; branches; branches &= branches - 1) {
		int position = __builtin_ctz(branches);

		*turn++ = (struct turn){ .target = (int32_t)(items[position].target - block->pc),
					 .position = (uint8_t)position };
	}
	block->turn_count = (uint8_t)(turn - block_turns(block));
}

static void open_side_exits(const struct block *block)
{
	const struct turn *turns = block_turns(block);

	for (size_t i = 0; i < block->turn_count; i++)
		if (turns[i].jump_end)
			arch_aim_jump(block_code(block) + turns[i].jump_end,
				      cache_new_stub(EXIT_SIDE,
						     side_exit_argument(block_number(block), i)));
}

/* NULL if the steps do not fit one block. */
static struct block *try_block(const struct run *run, size_t first, size_t end, bool alone)
{
	const struct instruction *items = run->items + first, *last = run->items + end - 1;
	bool continues = end < run->count && !alone && cache_has_room();
	struct block *block = cache_draft_block(items->pc, alone ? ROLE_ALONE : ROLE_CODE);
	uint32_t branches = copy_steps(block, items, end - first);
	unsigned branch = step_branch(last->step);
	const struct trace_plan *trace = NULL;

	block->continues = continues;
	block->paired = run->pairs_calls && (is_call(branch) || branch == PERF_BR_RET);
	block->jumps_by_slot = branch == PERF_BR_IND && arch_target_slot(last);
	block->target = last->target;
	block->next =
		(int32_t)((continues ? last[1].pc : last->pc + last->step.length) - block->pc);
	block->form = last->form;
	block->variant = last->variant;
	if (last->form != FORM_HOOK) {
		trace = tools_plan_trace(block, items);
		tools_plan(block);
	}
	note_turns(block, items, branches);
	if (!arch_write_block(block, items, run->checked && last->form != FORM_HOOK, trace))
		return NULL;
	cache_add_block(block);
	open_side_exits(block);
	return block;
}

static struct block *write_block(const struct run *run, size_t first, bool alone)
{
	for (size_t count = run_block_end(run, first) - first; count; count /= 2) {
		struct block *block = try_block(run, first, first + count, alone);

		if (block)
			return block;
	}
	translator_abort("the tools in use need too much code for one instruction");
}

static void link_block(struct block *block)
{
	bool leaves = block->form == FORM_EMULATED || block->form == FORM_HOOK;

	if (block->link_ends[LINK_TAKEN]) {
		struct block *target = cache_find(block->target, ROLE_CODE);

		/* It may well be the next to be translated. */
		if (!target)
			__builtin_prefetch((const void *)block->target);
		cache_link(block, LINK_TAKEN, target);
	}
	if (block->link_ends[LINK_NEXT])
		cache_link(block, LINK_NEXT,
			   leaves ? NULL : cache_find(block->pc + block->next, ROLE_CODE));
}

static void note_page(const struct block *first, uint64_t page)
{
	cache_depend(first, page);
	TOOLS_TELL(relied_on, page);
}

static void note_pages(const struct run *run, const struct block *first)
{
	uint64_t noted = 1;

	if (run->last_slot)
		note_page(first, page_down(run->last_slot));
	for (const struct piece *piece = run->pieces; piece < run->pieces + run->piece_count;
	     piece++) {
		if (piece->slot)
			note_page(first, page_down(piece->slot));
		for (uint64_t page = page_down(piece->start); page < piece->end;
		     page += PAGE_BYTES) {
			if (page != noted)
				note_page(first, page);
			noted = page;
		}
	}
}

static struct block *write_run(const struct run *run, bool alone)
{
	struct block *first = write_block(run, 0, alone), *last = first;

	for (size_t done = first->step_count; last->continues; done += last->step_count)
		last = write_block(run, done, alone);
	for (struct block *block = first; block <= last; block++)
		cache_publish(block);
	for (struct block *block = first; block <= last; block++)
		link_block(block);
	note_pages(run, first);
	return first;
}

static struct block *write_entry(uint64_t pc, bool falls_through)
{
	struct block *entry = cache_draft_block(pc, ROLE_ENTRY);

	entry->continues = falls_through;
	arch_write_entry_block(entry);
	cache_add_block(entry);
	return entry;
}

static void tell_of_stage(uint64_t pc)
{
	static bool has_begun;

	if (pc == process.entry) {
		process.entry = 0;
		TOOLS_TELL(staged, STAGE_PROGRAM, pc);
	} else if (!has_begun) {
		TOOLS_TELL(staged, STAGE_LOADER, pc);
	}
	has_begun = true;
	if (!cache_has_room())
		cache_flush();
}

struct block *translate(uint64_t pc, enum arrival arrival, struct refusal *refusal)
{
	static struct run run;
	bool alone = arrival == ARRIVE_ALONE;
	struct block *entry = NULL;

	if (run_style_changes() || !cache_has_room())
		cache_flush();
	if (process.entry)
		tell_of_stage(pc);

	struct block *block = cache_find(pc, alone ? ROLE_ALONE : ROLE_CODE);

	if (!block && !run_read(&run, pc, alone, refusal))
		return NULL;
	if (arrival == ARRIVE_INDIRECTLY)
		entry = write_entry(pc, !block);
	if (!block)
		block = write_run(&run, alone);
	else if (entry)
		cache_link(entry, LINK_NEXT, block);

	/* Only now may other threads come in. */
	if (entry)
		arch_publish_entry(entry);
	return block;
}

void translate_side_exit(struct block *source, size_t turn, struct block *target)
{
	struct turn *side = &block_turns(source)[turn];

	if (side->linked)
		return;

	struct block *block = cache_draft_block(source->pc, ROLE_EXIT);

	block->source = block_number(source);
	block->target = target->pc;
	block->step_count = side->position + 1;
	for (size_t i = 0; i < block->step_count; i++)
		block_steps(block)[i] = block_steps(source)[i];
	tools_plan(block);
	arch_write_exit_block(block);
	cache_add_block(block);
	cache_link(block, LINK_TAKEN, target);
	arch_aim_jump(block_code(source) + side->jump_end, block_code(block));
	side->linked = true;
}
