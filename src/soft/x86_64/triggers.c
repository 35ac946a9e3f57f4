#include "soft/x86_64/triggers.h"

#include "soft/x86_64/cache.h"
#include "soft/x86_64/code_map.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/run.h"
#include "soft/x86_64/stream.h"

enum {
	RETURN_HOOK_SLOTS = 1 << 18,
	AWAITED_SLOTS = 1 << 20, /* one for each word of a usual stack */
	AWAITED_TAG_LIMIT = 3,
	LARGEST_POP = 16, /* words that `ret N` may take along */
};

/* Indexed by `sp`. A tail call can leave several functions waiting for one return. */
struct awaited_return {
	uint64_t sp;
	uint64_t address;
	uint32_t count;
	uint32_t tags[AWAITED_TAG_LIMIT];
};

static uint64_t *return_hooks; /* a hash set */
static size_t return_hook_count;

static bool want_more(void)
{
	return process.view.shared->snapshot_count < process.settings.snapshot_limit;
}

/* The triggers of the file that is mapped at `pc`, and the offset of `pc` in it. */
static size_t triggers_near(uint64_t pc, const struct soft_trigger **triggers, uint64_t *offset)
{
	const struct region *region = code_map_find(pc);

	if (!region || !region->file)
		return 0;

	const struct session_file *file = session_pool_at(process.view.shared, region->file);

	*triggers = session_pool_at(process.view.shared, file->triggers);
	*offset = region->offset + (pc - region->start);
	return file->trigger_count;
}

static uint64_t *return_hook_slot(uint64_t pc)
{
	size_t i = pc * HASH_MULTIPLIER >> 32;

	while (return_hooks[i % RETURN_HOOK_SLOTS] && return_hooks[i % RETURN_HOOK_SLOTS] != pc)
		i++;
	return &return_hooks[i % RETURN_HOOK_SLOTS];
}

bool triggers_find_hook(uint64_t pc)
{
	const struct soft_trigger *triggers = NULL;
	uint64_t offset = 0;

	if (!want_more())
		return false;
	for (size_t i = triggers_near(pc, &triggers, &offset); i-- > 0;)
		if (triggers[i].offset == offset)
			return true;
	return return_hooks && *return_hook_slot(pc);
}

static void send_snapshot(struct thread *thread, int signal, uint32_t tag)
{
	size_t depth = process.settings.snapshot_depth;
	struct snapshot_message *message = stream_begin(
		thread, MESSAGE_SNAPSHOT, sizeof(*message) + depth * sizeof(*message->branches));

	if (!message)
		return;
	message->ip = thread->pc;
	message->signal = signal;
	message->tag = tag;
	depth = ring_read(thread, message->branches, depth);
	stream_end(&message->header, sizeof(*message) + depth * sizeof(*message->branches));
}

static void fire(struct thread *thread, uint32_t tag)
{
	if (process.view.shared->snapshot_count++ < process.settings.snapshot_limit)
		send_snapshot(thread, 0, tag);
}

static bool hook_return_address(uint64_t address)
{
	if (!return_hooks)
		return_hooks = memory_reserve(RETURN_HOOK_SLOTS * sizeof(*return_hooks));
	if (!return_hooks)
		return false;

	uint64_t *slot = return_hook_slot(address);

	if (*slot)
		return true;
	if (return_hook_count == RETURN_HOOK_SLOTS / 2)
		return false;
	*slot = address;
	return_hook_count++;
	cache_discard_range(address, address + 1);
	return true;
}

static struct awaited_return *awaited_at(const struct thread *thread, uint64_t sp)
{
	return &thread->awaited_returns[sp / sizeof(uint64_t) % AWAITED_SLOTS];
}

/* A call starts a new frame; whatever waited there before was left by longjmp or an exception. */
static void await_return(struct thread *thread, uint32_t tag, bool new_frame)
{
	uint64_t sp = thread->registers[RSP], address;

	if (!guest_read(&address, sp, sizeof(address)) || !code_map_find(address))
		return;
	if (!thread->awaited_returns)
		thread->awaited_returns =
			memory_reserve(AWAITED_SLOTS * sizeof(struct awaited_return));
	if (!thread->awaited_returns || !hook_return_address(address)) {
		process.view.shared->stream.lost++;
		return;
	}

	struct awaited_return *awaited = awaited_at(thread, sp);

	if (new_frame || awaited->sp != sp || awaited->address != address)
		*awaited = (struct awaited_return){ sp, address };
	for (size_t i = 0; i < awaited->count; i++)
		if (awaited->tags[i] == tag)
			return;
	if (awaited->count < AWAITED_TAG_LIMIT)
		awaited->tags[awaited->count++] = tag;
}

static void fire_returns(struct thread *thread)
{
	for (size_t words = 1; thread->awaited_returns && words <= LARGEST_POP; words++) {
		uint64_t sp = thread->registers[RSP] - words * sizeof(uint64_t);
		struct awaited_return *awaited = awaited_at(thread, sp);

		if (awaited->sp != sp || awaited->address != thread->pc || !awaited->count)
			continue;
		while (awaited->count)
			fire(thread, awaited->tags[--awaited->count]);
		return;
	}
}

static void fire_entries(struct thread *thread, struct perf_branch_entry last)
{
	const struct soft_trigger *triggers = NULL;
	uint64_t offset = 0;
	size_t count = triggers_near(thread->pc, &triggers, &offset);
	bool branched = last.to == thread->pc;
	bool called = branched && is_call(last.type);
	bool new_frame = called;

	for (size_t i = 0; i < count; i++) {
		const struct soft_trigger *trigger = &triggers[i];
		bool loops = branched && !called && last.from - thread->pc < trigger->size;

		if (trigger->offset != offset || loops)
			continue;
		if (trigger->at_return) {
			await_return(thread, trigger->tag, new_frame);
			new_frame = false;
		} else {
			fire(thread, trigger->tag);
		}
	}
}

void triggers_fire(struct thread *thread)
{
	struct perf_branch_entry last = { 0 };

	translator_lock();
	ring_read(thread, &last, 1);
	if (last.type == PERF_BR_RET && last.to == thread->pc)
		fire_returns(thread);
	fire_entries(thread, last);
	if (!want_more())
		cache_discard_range(thread->pc, thread->pc + 1);
	translator_unlock();
	thread->hooked_pc = thread->pc;
	thread->hooked_sp = thread->registers[RSP];
}

void triggers_fire_on_crash(struct thread *thread, int signal)
{
	if (!process.settings.on_crash)
		return;
	translator_lock();
	send_snapshot(thread, signal, 0);
	translator_unlock();
}

void triggers_clear(struct thread *thread)
{
	memory_release(TAKE(thread->awaited_returns),
		       AWAITED_SLOTS * sizeof(struct awaited_return));
}
