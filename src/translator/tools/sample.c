#include "translator/tools/sample.h"

#include "translator/core/arch.h"
#include "translator/tools/branch_ring.h"
#include "translator/tools/counters.h"
#include "translator/tools/stream.h"

enum {
	LARGEST_FRAME = 1 << 30,
};

/* Without frame pointers the register holds anything, so a frame must at least lie just up the
 * stack. */
static uint32_t walk_frames(uint64_t *chain, const struct sample *sample, uint32_t limit)
{
	uint64_t floor = sample->registers[arch_roles.stack_pointer],
		 address = sample->registers[arch_roles.frame_pointer];
	uint32_t count = 0;
	struct {
		uint64_t caller;
		uint64_t return_address;
	} frame;

	if (limit)
		chain[count++] = sample->ip;
	if (sample->has_returned && count < limit)
		chain[count++] = sample->pc;
	while (count < limit && address - floor < LARGEST_FRAME &&
	       address % sizeof(uint64_t) == 0 && guest_read(&frame, address, sizeof(frame)) &&
	       frame.return_address) {
		chain[count++] = frame.return_address;
		floor = address + sizeof(frame);
		address = frame.caller;
	}
	return count;
}

/* A page at a time, since the stack may end anywhere. */
static uint32_t copy_stack(uint8_t *to, uint64_t sp, uint32_t limit)
{
	uint32_t size = 0;

	while (size < limit) {
		uint32_t piece = (uint32_t)MIN(limit - size, PAGE_BYTES - (sp + size) % PAGE_BYTES);

		if (!guest_read(to + size, sp + size, piece))
			break;
		size += piece;
	}
	return size;
}

void sample_send(struct thread *thread, const struct sample *sample)
{
	const struct session_sampler *sampler = &process.settings.samplers[sample->sampler];
	size_t depth = sampler->branches ? SESSION_BRANCH_STACK_DEPTH : 0;
	struct sample_message *message = stream_begin(
		thread, MESSAGE_SAMPLE,
		sizeof(*message) + sampler->chain_limit * sizeof(uint64_t) +
			depth * sizeof(struct perf_branch_entry) + sampler->stack_size);

	if (!message)
		return;
	message->sampler = sample->sampler;
	message->ip = sample->ip;
	message->period = sample->period;
	arch_sample_registers(message->registers, sample->registers, sample->pc, thread->flags);
	if (sampler->counts)
		counters_read(thread, message->counts);

	uint64_t *chain = (void *)(message + 1);

	message->chain_count = walk_frames(chain, sample, sampler->chain_limit);

	struct perf_branch_entry *branches = (void *)(chain + message->chain_count);

	message->branch_count = (uint32_t)ring_read(thread, branches, depth);

	uint8_t *stack = (void *)(branches + message->branch_count);

	message->stack_size =
		copy_stack(stack, sample->registers[arch_roles.stack_pointer], sampler->stack_size);
	stream_end(&message->header, (size_t)(stack - (uint8_t *)message) + message->stack_size);
}
