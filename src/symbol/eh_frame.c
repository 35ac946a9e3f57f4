/* An image's .eh_frame, which serves for unwinding and tells where functions are. */
#include "symbol/image.h"

Dwarf_Frame *image_eh_frame_at(struct image *image, uint64_t address)
{
	Dwarf_Frame *frame;

	if (image_first_need(image, PART_EH_FRAME))
		image->eh_frame = dwarf_getcfi_elf(image->file.elf);
	return dwarf_cfi_addrframe(image->eh_frame, address, &frame) ? NULL : frame;
}

bool image_eh_frame_omits(struct image *image, uint64_t position)
{
	uint64_t address;

	if (!elf_file_address_of(image_file(image), position, &address))
		return false;

	AUTO_FREE Dwarf_Frame *frame = image_eh_frame_at(image, address);

	return image->eh_frame && !frame;
}
