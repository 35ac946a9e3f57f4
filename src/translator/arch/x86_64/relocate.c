/* Copying instructions, so that an operand relative to %rip still names the same address. */
#include "translator/arch/x86_64/writer.h"

enum {
	REACH_MARGIN = 64,
};

static bool has_prefix(const struct instruction *item, enum prefix prefix)
{
	return encoding_of(item)->prefixes & prefix;
}

static size_t displacement_at(const struct instruction *item)
{
	return encoding_of(item)->modrm_at + 1U;
}

/* A 32-bit address wraps around, so anything is within its reach. */
static bool within_reach(const struct emitter *out, const struct instruction *item)
{
	int64_t distance = (int64_t)(operand_address(item) - (uint64_t)out->at);

	return has_prefix(item, HAS_SHORT_ADDRESS) ||
	       (fits_int32(distance) && fits_int32(distance - REACH_MARGIN));
}

static unsigned register_field(const struct instruction *item)
{
	return modrm_of(item) >> 3 & 7;
}

/* All before the ModRM byte. The X and B bits meant nothing beside %rip, but will now. */
static void copy_opcode(struct emitter *out, const struct instruction *item)
{
	const struct encoding *is = encoding_of(item);
	uint8_t *copy = out->at;

	emit_bytes(out, item->bytes, is->modrm_at);
	if (is->rex)
		copy[is->rex_at] &= (uint8_t) ~(REX_X | REX_B);
	else if (is->vex_at)
		copy[is->vex_at] |= (REX_X | REX_B) << VEX_EXTENSION_SHIFT;
}

/* A new displacement, and all after it. */
static void copy_rest(struct emitter *out, const struct instruction *item, uint64_t displacement)
{
	size_t rest = displacement_at(item) + sizeof(int32_t);

	emit_int32(out, (int64_t)displacement);
	emit_bytes(out, item->bytes + rest, item->step.length - rest);
}

static void write_same_length(struct writer *writer, const struct instruction *item)
{
	struct emitter *out = &writer->out;

	if (!writer->state.copying)
		put_mark(writer, true);
	if (encoding_of(item)->rip_relative) {
		uint64_t end = (uint64_t)out->at + item->step.length;

		emit_bytes(out, item->bytes, displacement_at(item));
		copy_rest(out, item, operand_address(item) - end);
	} else {
		emit_bytes(out, item->bytes, item->step.length);
	}
	writer->state.position++;
}

static void write_far_operand(struct writer *writer, const struct instruction *item)
{
	struct emitter *out = &writer->out;
	uint64_t address = operand_address(item);
	enum reg base = unused_register(item);

	stop_copying(writer);
	if (encoding_of(item)->traits & TRAIT_WIDE_LEA) {
		emit_move_constant(out,
				   register_field(item) + (encoding_of(item)->rex & REX_R ? R8 : 0),
				   address);
	} else if (fits_int32((int64_t)address) && item->step.length < INSTRUCTION_LIMIT) {
		copy_opcode(out, item);
		emit_byte(out, modrm(MOD_NO_DISPLACEMENT, register_field(item), RM_SIB));
		emit_byte(out, modrm(0, SIB_NO_INDEX, SIB_NO_BASE));
		copy_rest(out, item, address);
	} else {
		borrow(writer, base);
		emit_move_constant(out, base, address);
		copy_opcode(out, item);
		emit_byte(out, modrm(MOD_LONG_DISPLACEMENT, register_field(item), base));
		copy_rest(out, item, 0);
	}
	finish_step(writer);
	give_back(writer);
}

void write_copy(struct writer *writer, const struct instruction *item)
{
	if (encoding_of(item)->rip_relative && !within_reach(&writer->out, item))
		write_far_operand(writer, item);
	else
		write_same_length(writer, item);

	/* If that set the trap flag, the trap comes after this, before any of the program runs. */
	if (item->variant == VARIANT_POPF) {
		stop_copying(writer);
		emit_byte(&writer->out, OPCODE_NOP);
	}
}

/* `jmp *OPERAND` becomes `mov OPERAND, TARGET`: only the opcode and the register field differ. */
void write_target_load(struct writer *writer, const struct instruction *item)
{
	struct emitter *out = &writer->out;
	bool far = encoding_of(item)->rip_relative && !within_reach(out, item);
	uint8_t operand = modrm_of(item);

	if (far)
		emit_move_constant(out, TARGET, operand_address(item));
	if (has_prefix(item, HAS_FS))
		emit_byte(out, PREFIX_FS);
	if (far) {
		emit_load(out, TARGET, at_register(TARGET, 0));
		return;
	}
	if (has_prefix(item, HAS_SHORT_ADDRESS))
		emit_byte(out, PREFIX_SHORT_ADDRESS);
	emit_opcode(out,
		    REX_W | rex_bit(TARGET, REX_R) | (encoding_of(item)->rex & (REX_X | REX_B)),
		    OPCODE_LOAD, modrm(operand >> 6, TARGET, operand), 1);
	if (encoding_of(item)->rip_relative)
		copy_rest(out, item, operand_address(item) - ((uint64_t)out->at + sizeof(int32_t)));
	else
		emit_bytes(out, item->bytes + displacement_at(item),
			   item->step.length - displacement_at(item));
}
