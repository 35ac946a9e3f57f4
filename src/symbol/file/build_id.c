#include "symbol/file/build_id.h"

#include <limits.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "symbol/file/elf_file.h"

enum {
	NOTES_LIMIT = 65536
};

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)MIN(size, BUILD_ID_LIMIT) };

	if (size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_of_file(const char *path)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	return elf_file_open(&file, path) ? elf_file_build_id(&file) : (struct build_id){ 0 };
}

/* sysfs gives bare notes, with no ELF file around them for libelf to open. */
static struct build_id find_in_notes(struct cursor notes)
{
	while (notes.left) {
		uint64_t owner_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const char *owner = cursor_bytes(&notes, roundup(owner_size, 4));
		const void *bytes = cursor_bytes(&notes, roundup(size, 4));

		if (owner && bytes && type == NT_GNU_BUILD_ID &&
		    owner_size == sizeof(ELF_NOTE_GNU) && !memcmp(owner, ELF_NOTE_GNU, owner_size))
			return build_id_from(bytes, size);
	}
	return (struct build_id){ 0 };
}

struct build_id build_id_of_kernel(const char *module)
{
	AUTO_TEXT struct text notes = { 0 };
	char path[PATH_MAX] = "/sys/kernel/notes";

	if (module)
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	if (error_discard(file_read(path, NOTES_LIMIT, &notes)))
		return (struct build_id){ 0 };
	return find_in_notes(cursor_over(notes.bytes, notes.length, BYTE_ORDER == BIG_ENDIAN));
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_LIMIT; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}

const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < MIN(id->size, BUILD_ID_LIMIT); i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
