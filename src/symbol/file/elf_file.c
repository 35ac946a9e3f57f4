#include "symbol/file/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/clock.h"

/* libelf may write to the memory that it is given, so it gets a copy. */
static void open_vdso(struct elf_file *file)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return;

	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	file->copy = malloc(size);
	if (file->copy)
		file->elf = elf_memory(memcpy(file->copy, header, size), size);
}

static void open_path(struct elf_file *file, const char *path)
{
	struct stat status;

	/* A recording can name a device or a pipe, and opening one of those has effects. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	file->modified_ns = timespec_ns(status.st_mtim);
	if (fd >= 0)
		file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	file->path = strdup(path);
	if (!file->path || (file->elf && elf_cntl(file->elf, ELF_C_FDREAD)))
		elf_file_close(file);
}

/* They are asked for with each symbol and each line, and libelf would take a lock each time. */
static bool list_loads(struct elf_file *file)
{
	AUTO_ARRAY ARRAY(GElf_Phdr) loads = { 0 };
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && error_discard(array_push(&loads, segment)))
			return false;
	file->load_count = loads.count;
	file->loads = TAKE(loads.items);
	return true;
}

static bool finish_opening(struct elf_file *file)
{
	if (elf_kind(file->elf) != ELF_K_ELF || !list_loads(file))
		elf_file_close(file);
	return file->elf;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	*file = (struct elf_file){ 0 };
	if (elf_version(EV_CURRENT) == EV_NONE)
		return false;
	if (!strcmp(path, VDSO_PATH))
		open_vdso(file);
	else
		open_path(file, path);
	return finish_opening(file);
}

bool elf_file_open_at(struct elf_file *file, const char *root, const char *format, ...)
{
	char path[PATH_MAX];
	size_t length = (size_t)snprintf(path, sizeof(path), "%s", root);
	va_list arguments;

	if (length >= sizeof(path))
		return false;
	va_start(arguments, format);
	length += (size_t)vsnprintf(path + length, sizeof(path) - length, format, arguments);
	va_end(arguments);
	return length < sizeof(path) && elf_file_open(file, path);
}

bool elf_file_open_memory(struct elf_file *file, void *bytes, size_t size)
{
	*file = (struct elf_file){ elf_memory(bytes, size), bytes };
	return finish_opening(file);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->copy);
	free(file->path);
	free(file->loads);
	*file = (struct elf_file){ 0 };
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
	const void *bytes = NULL;
	ssize_t size = file->elf ? dwelf_elf_gnu_build_id(file->elf, &bytes) : 0;

	return build_id_from(bytes, size > 0 ? (size_t)size : 0);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	size_t names;

	if (!file->elf || elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;

		const char *found = elf_strptr(file->elf, names, header.sh_name);

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

unsigned elf_file_machine(const struct elf_file *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
}

bool elf_file_is_big_endian(const struct elf_file *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) && header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static bool convert(const struct elf_file *file, bool to_offset, uint64_t value, uint64_t *result)
{
	for (size_t i = 0; i < file->load_count; i++) {
		const GElf_Phdr *segment = &file->loads[i];
		uint64_t inside = value - (to_offset ? segment->p_vaddr : segment->p_offset);

		if (inside < segment->p_filesz) {
			*result = inside + (to_offset ? segment->p_offset : segment->p_vaddr);
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	return convert(file, true, address, offset);
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	return convert(file, false, offset, address);
}
