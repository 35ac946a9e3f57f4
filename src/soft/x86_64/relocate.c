/* Copying instructions, so that an operand relative to %rip still names the same address. */
#include "soft/x86_64/writer.h"

enum {
	VEX_EXTENSION_SHIFT = 5,
	REACH_MARGIN = 64,
};

static size_t displacement_at(const struct fetched *item)
{
	return item->is.modrm_at + 1U;
}

/* A 32-bit address wraps around, so anything is within its reach. */
static bool within_reach(const struct emitter *out, const struct fetched *item)
{
	int64_t distance = (int64_t)(operand_address(item) - (uint64_t)out->at);

	return item->is.short_address ||
	       (fits_int32(distance) && fits_int32(distance - REACH_MARGIN));
}

static unsigned register_field(const struct fetched *item)
{
	return item->bytes[item->is.modrm_at] >> 3 & 7;
}

static unsigned rex_bits(const struct fetched *item)
{
	return item->is.extension == EXTENSION_REX ? item->bytes[item->is.extension_at] : 0;
}

/* All before the ModRM byte. The X and B bits meant nothing beside %rip, but will now. */
static void copy_opcode(struct emitter *out, const struct fetched *item)
{
	uint8_t *extension = out->at + item->is.extension_at;

	emit_bytes(out, item->bytes, item->is.modrm_at);
	if (item->is.extension == EXTENSION_REX)
		*extension &= (uint8_t) ~(REX_X | REX_B);
	else if (item->is.extension == EXTENSION_VEX)
		*extension |= (REX_X | REX_B) << VEX_EXTENSION_SHIFT;
}

/* A new displacement, and all after it. */
static void copy_rest(struct emitter *out, const struct fetched *item, uint64_t displacement)
{
	size_t rest = displacement_at(item) + sizeof(int32_t);

	emit_int32(out, (int64_t)displacement);
	emit_bytes(out, item->bytes + rest, item->is.length - rest);
}

static void write_same_length(struct writer *writer, const struct fetched *item)
{
	struct emitter *out = writer->out;

	if (!writer->state.copying) {
		writer->state.copying = true;
		writer_put_mark(writer);
	}
	if (item->is.rip_relative) {
		uint64_t end = (uint64_t)out->at + item->is.length;

		emit_bytes(out, item->bytes, displacement_at(item));
		copy_rest(out, item, operand_address(item) - end);
	} else {
		emit_bytes(out, item->bytes, item->is.length);
	}
	writer->state.position++;
}

static void write_far_operand(struct writer *writer, const struct fetched *item)
{
	struct emitter *out = writer->out;
	uint64_t address = operand_address(item);
	enum reg base = item->is.unused_register;

	stop_copying(writer);
	if (item->is.is_lea) {
		emit_move_constant(out, register_field(item) + (rex_bits(item) & REX_R ? R8 : 0),
				   address);
	} else if (fits_int32((int64_t)address) && item->is.length < INSTRUCTION_LIMIT) {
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

void write_copy(struct writer *writer, const struct fetched *item)
{
	if (item->is.rip_relative && !within_reach(writer->out, item))
		write_far_operand(writer, item);
	else
		write_same_length(writer, item);

	/* If that set the trap flag, the trap comes after this, before any of the program runs. */
	if (item->is.form == FORM_POPF) {
		stop_copying(writer);
		emit_byte(writer->out, OPCODE_NOP);
	}
}

/* `jmp *OPERAND` becomes `mov OPERAND, TARGET`: only the opcode and the register field differ. */
void write_target_load(struct writer *writer, const struct fetched *item)
{
	struct emitter *out = writer->out;
	bool far = item->is.rip_relative && !within_reach(out, item);
	uint8_t operand = item->bytes[item->is.modrm_at];

	if (far)
		emit_move_constant(out, TARGET, operand_address(item));
	if (item->is.through_fs)
		emit_byte(out, PREFIX_FS);
	if (far) {
		emit_load(out, TARGET, at_register(TARGET, 0));
		return;
	}
	if (item->is.short_address)
		emit_byte(out, PREFIX_SHORT_ADDRESS);
	emit_opcode(out, REX_W | rex_bit(TARGET, REX_R) | (rex_bits(item) & (REX_X | REX_B)),
		    OPCODE_LOAD);
	emit_byte(out, modrm(operand >> 6, TARGET, operand));
	if (item->is.rip_relative)
		copy_rest(out, item, operand_address(item) - ((uint64_t)out->at + sizeof(int32_t)));
	else
		emit_bytes(out, item->bytes + displacement_at(item),
			   item->is.length - displacement_at(item));
}
