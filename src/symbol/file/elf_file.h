/* An ELF file, mapped. It keeps no descriptor, so thousands can be open. All zeroes is closed. */
#pragma once

#include <gelf.h>

#include "symbol/file/build_id.h"
#include "symbol/file/file_stamp.h"

#define VDSO_PATH "[vdso]"

struct elf_file {
	Elf *elf;
	void *copy; /* of one that is in memory */
	char *path; /* where it was found, or NULL */
	uint64_t modified_ns;
	GElf_Phdr *loads; /* its segments of that type */
	size_t load_count;
};

/* False unless `path` is a regular ELF file that can be read, or VDSO_PATH. */
bool elf_file_open(struct elf_file *file, const char *path);

/* The same for the path that `format` gives, under the folder `root`. */
bool elf_file_open_at(struct elf_file *file, const char *root, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The same for bytes from malloc(), which become the file's. */
bool elf_file_open_memory(struct elf_file *file, void *bytes, size_t size);
void elf_file_close(struct elf_file *file);

struct build_id elf_file_build_id(const struct elf_file *file);
struct file_stamp elf_file_stamp(const struct elf_file *file);

/* The section of that name, if the file is open and holds the section's bytes; or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

/* The file's EM_ number. */
unsigned elf_file_machine(const struct elf_file *file);
bool elf_file_is_big_endian(const struct elf_file *file);

/* Between link addresses and file offsets. False outside what the file loads. */
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
