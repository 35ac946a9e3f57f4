#include "profile/track/chain.h"

#include "symbol/unwind/unwind.h"

enum {
	UNWIND_DEPTH_LIMIT = 1024,
	NO_MODE = PERF_RECORD_MISC_CPUMODE_MASK + 1,
};

struct walk {
	struct tracker *tracker;
	struct tracked_thread *thread;
	call_chain *chain;
	struct tally_error *error; /* of the unwinder's callback */
};

bool event_has_chains(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN;
}

static struct tally_error *add_frame(struct walk *walk, unsigned mode, uint64_t address)
{
	const struct code_point *point;

	TRY(tracker_resolve(walk->tracker, walk->thread, mode, address, &point));
	return array_push(walk->chain, point);
}

static unsigned mode_after(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return NO_MODE; /* what follows need not be addresses */
	}
}

static struct tally_error *add_recorded_frames(struct walk *walk, const struct record *record,
					       bool with_user)
{
	const struct words *words = &record->sample.callchain;
	unsigned mode = record_mode(record);
	call_chain *chain = walk->chain;

	if (words->count > chain->capacity)
		TRY(array_reserve(chain, words->count));
	/* Each stretch of addresses ends at a marker, which gives the mode of the next. */
	for (size_t start = 0, end = 0; start < words->count; start = ++end) {
		while (end < words->count && words_at(words, end) < PERF_CONTEXT_MAX)
			end++;

		struct words stretch = { words->bytes + start * sizeof(uint64_t), end - start,
					 words->big_endian };

		if (stretch.count && mode != NO_MODE &&
		    (with_user || mode != PERF_RECORD_MISC_USER)) {
			TRY(tracker_resolve_all(walk->tracker, walk->thread, mode, stretch,
						chain->items + chain->count));
			chain->count += stretch.count;
		}
		if (end < words->count)
			mode = mode_after(words_at(words, end));
	}
	return NULL;
}

/* In call-stack mode the branch record holds the calls that have not returned. */
static struct tally_error *add_branch_frames(struct walk *walk, const struct record_sample *sample)
{
	bool is_first = true;

	for (size_t i = 0; i < sample->branch_count; i++) {
		struct branch_entry call = sample_branch(sample, i);

		if (branch_is_empty(&call))
			break;
		if (!branch_was_taken(&call))
			continue;
		if (is_first)
			TRY(add_frame(walk, PERF_RECORD_MISC_USER, call.to));
		TRY(add_frame(walk, PERF_RECORD_MISC_USER, call.from));
		is_first = false;
	}
	return NULL;
}

static struct image *locate_for_unwinder(void *context, uint64_t address, uint64_t *position)
{
	struct walk *walk = context;
	const struct code_point *point;

	if (walk->error)
		return NULL;
	walk->error = tracker_resolve(walk->tracker, walk->thread, PERF_RECORD_MISC_USER, address,
				      &point);
	if (walk->error || !point->dso)
		return NULL;
	*position = point->position;
	return point->dso->image;
}

static struct tally_error *add_frame_with_inlines(struct walk *walk, uint64_t address)
{
	const struct code_point *host, *inlined;

	TRY(tracker_resolve(walk->tracker, walk->thread, PERF_RECORD_MISC_USER, address, &host));
	for (size_t depth = 0; tracker_wants_inlines(walk->tracker); depth++) {
		TRY(tracker_inlined(walk->tracker, host, depth, &inlined));
		if (!inlined)
			break;
		TRY(array_push(walk->chain, inlined));
	}
	return array_push(walk->chain, host);
}

static struct tally_error *add_unwound_frames(struct walk *walk, const struct record_sample *sample,
					      enum unwind_machine machine)
{
	const struct unwind_sample input = {
		.machine = machine,
		.register_mask = sample->registers_mask,
		.registers = sample->registers.bytes,
		.stack = sample->stack.at,
		.stack_size = sample->stack.left,
		.locate = locate_for_unwinder,
		.context = walk,
	};
	uint64_t addresses[UNWIND_DEPTH_LIMIT];
	size_t count = 0;
	AUTO_ERROR struct tally_error *error =
		unwind_stack(&input, addresses, COUNT_OF(addresses), &count);

	TRY(walk->error);
	TRY(TAKE(error));
	for (size_t i = 0; i < count; i++)
		TRY(add_frame_with_inlines(walk, addresses[i]));
	return NULL;
}

struct tally_error *chain_resolve(struct tracker *tracker, const struct perf_event_attr *attr,
				  const struct record *record, const char *machine,
				  call_chain *chain)
{
	const struct record_sample *sample = &record->sample;
	struct walk walk = { .tracker = tracker, .chain = chain };
	enum unwind_machine unwinder = UNWIND_X86_64;
	bool from_branches =
		sample->branch_count && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	bool from_stack = sample->stack.left && !sample->stack.big_endian &&
			  sample->registers_abi == PERF_SAMPLE_REGS_ABI_64 && machine &&
			  unwind_machine_named(machine, &unwinder);

	chain->count = 0;
	if (!event_has_chains(attr))
		return NULL;
	TRY(tracker_thread(tracker, record->pid, record->tid, &walk.thread));
	TRY(add_recorded_frames(&walk, record, !from_branches && !from_stack));
	if (from_branches)
		return add_branch_frames(&walk, sample);
	return from_stack ? add_unwound_frames(&walk, sample, unwinder) : NULL;
}
