/*
 * Finding the translation of an indirect branch's target, without touching the flags. For each
 * value of an address's low 16 bits, a table has a chain of entry blocks, each of which tests for
 * its own address. A chain ends at `miss`, or if it is long at a lookup in a second table, by a
 * checksum of the whole address. The tables lie in the first 2 GiB, where an instruction can name
 * them without a register.
 */
#include <cpuid.h>
#include <sys/mman.h>

#include "translator/arch/x86_64/writer.h"

enum {
	TABLE_SIZE = 1 << 16,
	TABLE_BYTES = TABLE_SIZE * sizeof(void *),
	HIGHEST_PLACE = 0x7f000000,
	PLACE_STRIDE = 16 << 20,
	CHAIN_LIMIT = 6,
	ROUTINE_BYTES = 64,
	NEAR_DIFFERENCE_BYTES = 7,
	FAR_DIFFERENCE_BYTES = 14,
};

static struct {
	uint8_t *volatile *first;
	uint8_t *volatile *second; /* NULL until it is needed */
	uint8_t *miss;
	uint8_t *second_lookup;
	uint8_t *after_return;
} tables;

static struct address at_table(uint8_t *volatile *table)
{
	return (struct address){ NO_REGISTER, RCX, 3, (int32_t)(uint64_t)table, false };
}

static void fill_with_misses(uint8_t *volatile *table)
{
	size_t count = TABLE_SIZE;

	kernel_call(SYS_madvise, table, TABLE_BYTES, MADV_POPULATE_WRITE);
	__asm__ volatile("rep stosq" : "+D"(table), "+c"(count) : "a"(tables.miss) : "memory");
}

/* crc32 is the one instruction that mixes all of an address and leaves the flags alone. */
static void write_routines(void)
{
	static const uint8_t checksum_of_target[16] = { 0xf2, 0x49, 0x0f, 0x38, 0xf1, 0xca };
	struct emitter out = { cache_new_routine(ROUTINE_BYTES) };

	tables.after_return = out.at;
	emit_move(&out, RSP, RCX);
	emit_low_word(&out, RCX, TARGET);
	emit_jump_through(&out, at_table(tables.first));
	tables.second_lookup = out.at;
	emit_move_constant(&out, RCX, 0);
	emit_bytes(&out, checksum_of_target, 6);
	emit_low_word(&out, RCX, RCX);
	emit_jump_through(&out, at_table(tables.first + TABLE_SIZE));
	tables.miss = out.at;
	arch_write_stub(out.at, EXIT_MISS);
}

bool arch_start_lookup(void)
{
	for (long place = HIGHEST_PLACE; place > 0; place -= PLACE_STRIDE) {
		if (kernel_call(SYS_mmap, place, 2 * TABLE_BYTES, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
				0) == place) {
			tables.first = (void *)place;
			write_routines();
			fill_with_misses(tables.first);
			return true;
		}
	}
	return false;
}

uint64_t arch_lookup_place(void)
{
	return (uint64_t)tables.first;
}

bool arch_lookup_overlaps(uint64_t start, uint64_t end)
{
	return start < (uint64_t)(tables.first + 2 * TABLE_SIZE) && end > (uint64_t)tables.first;
}

bool lookup_is_at(uint64_t address)
{
	return address >= (uint64_t)tables.after_return && address < (uint64_t)tables.miss;
}

const uint8_t *lookup_after_return(void)
{
	return tables.after_return;
}

void write_lookup(struct writer *writer)
{
	note_indirect_branch(writer);
	emit_low_word(&writer->out, RCX, TARGET);
	emit_jump_through(&writer->out, at_table(tables.first));
}

void arch_begin_lookup(struct thread *thread)
{
	thread->spills[TARGET] = thread->registers[TARGET];
	thread->spills[RCX] = thread->registers[RCX];
	thread->registers[TARGET] = thread->pc;
	thread->resume = (uint64_t)tables.first[thread->pc % TABLE_SIZE];
}

void arch_abandon_lookup(struct thread *thread)
{
	thread->pc = thread->registers[TARGET];
	thread->registers[TARGET] = thread->spills[TARGET];
	thread->registers[RCX] = thread->spills[RCX];
}

void write_difference(struct emitter *out, uint64_t constant)
{
	if (constant > INT8_MAX + 1 && constant <= INT32_MAX) {
		emit_lea(out, RCX, at_register(TARGET, (int32_t)-constant));
	} else {
		emit_opcode(out, REX_W, OPCODE_MOVE_CONSTANT | RCX, -constant, sizeof(constant));
		emit_lea(out, RCX, at_sum(RCX, TARGET));
	}
}

size_t difference_size(const uint8_t *code)
{
	return code[1] == OPCODE_LEA ? NEAR_DIFFERENCE_BYTES : FAR_DIFFERENCE_BYTES;
}

/* Only `jrcxz` and `loop` test without flags. `loop` need not jump when the target matches. */
static void write_target_test(struct writer *writer)
{
	struct emitter *out = &writer->out;

	if (process.settings.loop_is_fast) {
		write_link(writer, OPCODE_JMP, LINK_TAKEN);
		writer->block->landing = out->at;
		write_difference(out, writer->block->pc - 1);
		land_jump(&(struct emitter){ writer->start }, emit_short_jump(out, OPCODE_LOOP));
		return;
	}
	writer->block->landing = out->at;
	write_difference(out, writer->block->pc);

	uint8_t *found = emit_short_jump(out, OPCODE_JRCXZ);

	write_link(writer, OPCODE_JMP, LINK_TAKEN);
	land_jump(out, found);
}

/* The end of the jump that such a test takes to the next entry of its chain. */
static uint8_t *chain_jump_of(uint8_t *landing)
{
	if (process.settings.loop_is_fast)
		return landing;

	uint8_t *past_test = landing + difference_size(landing) + 2;

	return past_test + past_test[-1];
}

void arch_write_entry_block(struct block *block)
{
	struct writer writer;

	writer_begin(&writer, block);
	writer.state.spilled |= LOOKUP_REGISTERS;
	stand(&writer, AT_REGISTER);
	write_target_test(&writer);
	give_back(&writer);
	stand(&writer, AT_NEXT);
	if (!block->continues)
		write_link(&writer, OPCODE_JMP, LINK_NEXT);
	writer_end(&writer);
}

/* A place in a chain: its head, or else the end of an entry's jump. */
struct chain_place {
	uint8_t *volatile *head;
	uint8_t *jump;
	size_t depth;
};

static uint8_t *volatile *second_head(uint64_t pc)
{
	uint64_t sum = 0;

	__asm__("crc32q %1, %0" : "+r"(sum) : "r"(pc));
	return &tables.second[sum % TABLE_SIZE];
}

/* What leads to `landing` in the lookup of `pc`. */
static struct chain_place find_in_chain(uint64_t pc, const uint8_t *landing)
{
	struct chain_place place = { &tables.first[pc % TABLE_SIZE] };

	for (uint8_t *at = *place.head; at != landing;) {
		if (at == tables.second_lookup) {
			place = (struct chain_place){ second_head(pc) };
			at = *place.head;
		} else {
			place.jump = chain_jump_of(at);
			place.depth++;
			at = arch_jump_target(place.jump);
		}
	}
	return place;
}

static void redirect(struct chain_place place, uint8_t *landing)
{
	if (place.jump)
		arch_aim_jump(place.jump, landing);
	else
		*place.head = landing;
}

static bool start_second_table(void)
{
	unsigned eax, ebx, ecx, edx;

	if (!tables.second && __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_SSE4_2)) {
		fill_with_misses(tables.first + TABLE_SIZE);
		tables.second = tables.first + TABLE_SIZE;
	}
	return tables.second;
}

/* An entry goes last in its chain, since the code that runs most tends to run early. */
void arch_publish_entry(const struct block *entry)
{
	struct chain_place end = find_in_chain(entry->pc, tables.miss);
	bool overflows = end.depth == CHAIN_LIMIT && end.head < tables.first + TABLE_SIZE &&
			 start_second_table();

	arch_aim_jump(chain_jump_of(entry->landing),
		      overflows ? tables.second_lookup : tables.miss);
	redirect(end, entry->landing);
}

void arch_withdraw_entry(const struct block *entry)
{
	redirect(find_in_chain(entry->pc, entry->landing),
		 arch_jump_target(chain_jump_of(entry->landing)));
}

void arch_forget_entry(const struct block *entry)
{
	tables.first[entry->pc % TABLE_SIZE] = tables.miss;
	if (tables.second)
		*second_head(entry->pc) = tables.miss;
}
