/* Finding the rest of a unit of which -gsplit-dwarf has left only a skeleton in the program. */
#include <dwarf.h>
#include <string.h>

#include "symbol/file/debug_files.h"
#include "symbol/image.h"
#include "symbol/split_unit.h"

enum {
	WARNINGS_PER_IMAGE = 3
};

/* It is named after the program or its debug file, and lies beside either. */
static void open_package(struct image *image)
{
	struct elf_file *package = &image->package;
	const char *debug = image->debug_file.path;

	if (image_open_related(image, package, "%s.dwp", image->path) ||
	    image_open_related(image, package, DEBUG_FOLDER "%s.dwp", image->path) || !debug ||
	    elf_file_open_at(package, "", "%s.dwp", debug))
		return;
	elf_file_open_at(package, "", "%.*s%s.dwp", (int)(basename(debug) - debug), debug,
			 basename(image->path));
}

static int from_package(struct image *image, uint64_t id)
{
	struct elf_file *package = &image->package;

	if (image_first_need(image, PART_PACKAGE))
		open_package(image);
	return package->elf ? split_unit_extract(package, id, &image->symbolizer->arena) : -1;
}

static int from_folder(struct image *image, int length, const char *folder, const char *name,
		       uint64_t id)
{
	CLEANUP(arena_free) struct arena unpacked = { 0 };
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	return image_open_related(image, &file, "%.*s/%s", length, folder, name)
		       ? split_unit_extract(&file, id, &unpacked)
		       : -1;
}

/*
 * It is where the compiler put it, or has been shipped with the program. A reproducible build
 * does not tell its folder, which is likely to be one of those that hold the program.
 */
static int from_own_file(struct image *image, Dwarf_Die *skeleton, const char *name, uint64_t id)
{
	Dwarf_Attribute attribute;
	const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *path = image->path;
	int own_folder = (int)(basename(path) - path);
	int fd = from_folder(image, name[0] == '/' ? 0 : INT_MAX, built_in ?: ".", name, id);

	if (fd < 0)
		fd = from_folder(image, own_folder, path, basename(name), id);
	for (int length = own_folder - 1; fd < 0 && length >= 0; length--)
		if (path[length] == '/')
			fd = from_folder(image, length, path, name, id);
	return fd;
}

/*
 * libdw joins a skeleton only to the file that it names, and reads no packages before 0.191.
 * So while libdw looks, the table of strings is one in which that name is the path of `fd`.
 */
static bool join(struct image *image, Dwarf_Die *skeleton, const char *name, int fd,
		 Dwarf_Die *split)
{
	const struct elf_file file = { dwarf_getelf(image->dwarf) };
	Elf_Data *strings = elf_getdata(elf_file_section(&file, ".debug_str")
						?: elf_file_section(&file, ".zdebug_str"),
					NULL);
	size_t offset = strings ? (uintptr_t)name - (uintptr_t)strings->d_buf : 0;

	if (!strings || offset >= strings->d_size)
		return false;

	const Elf_Data real = *strings;
	AUTO_FREE char *stand_in = calloc(1, real.d_size + PROCESS_PATH_SIZE);

	if (!stand_in)
		return false;
	descriptor_path(fd, stand_in + offset);
	strings->d_buf = stand_in;
	strings->d_size += PROCESS_PATH_SIZE;

	int failed = dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL);

	*strings = real;
	return !failed && split->cu;
}

Dwarf_Die image_whole_unit(struct image *image, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die split;
	uint8_t type;
	uint64_t id;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, &id, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return *unit;

	const char *name =
		dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
					 ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));

	if (!name)
		return *unit;

	AUTO_CLOSE int fd = from_package(image, id);

	if (fd < 0)
		fd = from_own_file(image, unit, name, id);
	if (fd >= 0 && join(image, unit, name, fd, &split))
		return split;
	if (image->units_missing++ < WARNINGS_PER_IMAGE)
		image_warn(image,
			   "inlined functions of '%s' are not shown: '%s' is missing, damaged or "
			   "from another build; put it, or a .dwp package, beside the program",
			   image->path, name);
	return *unit;
}
