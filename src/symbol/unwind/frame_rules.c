#include "symbol/unwind/frame_rules.h"

#include <string.h>

#include "symbol/image.h"

static bool has_debug_frame(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_frame") || elf_file_section(file, ".zdebug_frame");
}

/* Opening DWARF can mean inflating all of it, so .debug_frame is the second choice. */
static Dwarf_Frame *decode_frame(struct image *image, uint64_t position)
{
	Dwarf_Frame *frame;
	uint64_t address;

	if (!elf_file_address_of(image_file(image), position, &address))
		return NULL;
	frame = image_eh_frame_at(image, address);
	if (frame || (!has_debug_frame(&image->file) && !has_debug_frame(image_debug_file(image))))
		return frame;
	return dwarf_cfi_addrframe(dwarf_getcfi(image_dwarf(image)), address, &frame) ? NULL
										      : frame;
}

static struct tally_error *copy_expression(struct arena *arena, const Dwarf_Op *operations,
					   size_t count, struct expression *copy)
{
	Dwarf_Op *kept = arena_alloc(arena, count * sizeof(*kept));

	if (!kept)
		return error_no_memory();
	*copy = (struct expression){ memcpy(kept, operations, count * sizeof(*kept)), count };
	return NULL;
}

static struct tally_error *copy_rules(struct arena *arena, Dwarf_Frame *frame,
				      const struct frame_rules **copy)
{
	struct register_rule registers[REGISTER_LIMIT];
	struct frame_rules rules = { 0 };
	int return_register = dwarf_frame_info(frame, NULL, NULL, &rules.is_signal_frame);
	Dwarf_Op scratch[3], *operations;
	size_t count;

	if (return_register < 0 || dwarf_frame_cfa(frame, &operations, &count) || !count)
		return NULL;
	rules.return_register = (unsigned)return_register;
	TRY(copy_expression(arena, operations, count, &rules.cfa));
	for (unsigned number = 0; number < REGISTER_LIMIT; number++) {
		if (dwarf_frame_register(frame, (int)number, scratch, &operations, &count))
			return NULL;
		/*
		 * An empty expression at `scratch` means "undefined". That is heeded only for the
		 * return address: libdw also says it of rbx where a function leaves rbx alone.
		 */
		rules.is_outermost |= !count && operations && number == rules.return_register;
		if (!count)
			continue;
		registers[rules.count].number = number;
		TRY(copy_expression(arena, operations, count, &registers[rules.count++].saved));
	}

	struct frame_rules *kept =
		arena_alloc(arena, sizeof(rules) + rules.count * sizeof(*registers));

	if (!kept)
		return error_no_memory();
	*kept = rules;
	memcpy(kept->registers, registers, rules.count * sizeof(*registers));
	*copy = kept;
	return NULL;
}

struct tally_error *image_frame_rules(struct image *image, uint64_t position,
				      const struct frame_rules **rules)
{
	size_t number;

	*rules = NULL;
	if (!image_file(image)->elf)
		return NULL;
	TRY(intern_add(&image->rule_positions, &position, sizeof(position), &number));
	if (number >= image->rules.count) {
		AUTO_FREE Dwarf_Frame *frame = decode_frame(image, position);

		TRY(array_resize(&image->rules, number + 1));
		if (frame)
			TRY(copy_rules(&image->symbolizer->arena, frame,
				       &image->rules.items[number]));
	}
	*rules = image->rules.items[number];
	return NULL;
}
