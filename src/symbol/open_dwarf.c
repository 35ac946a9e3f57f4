/* Making an image's DWARF ready for libdw, however it is packed or shared. */
#include <elfutils/libdwelf.h>
#include <string.h>

#include "base/cursor.h"
#include "symbol/file/debug_files.h"
#include "symbol/file/unpack.h"
#include "symbol/image.h"

/* libdw unpacks every section that it knows at once, and nothing here asks for these. */
static bool is_unused(const char *name)
{
	static const char *const unused[] = { ".debug_loc", ".debug_loclists", ".debug_macro" };

	for (size_t i = 0; i < COUNT_OF(unused); i++)
		if (!strcmp(name, unused[i]))
			return true;
	return false;
}

static Dwarf *open_dwarf(struct image *image, const struct elf_file *file)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(file->elf, names, header.sh_name)
					   : NULL;

		if (!name || strncmp(name, ".debug_", strlen(".debug_")))
			continue;
		if (is_unused(name)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else if (!unpack_section(file, section, &image->symbolizer->arena)) {
			image_warn(image,
				   "'%s' has no source lines: its compressed %s is damaged; build "
				   "or install it again",
				   image->path, name);
			return NULL;
		}
	}
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

/* DWARF 5's link: a version, a flag, a name, and a checksum that both files have. */
static struct build_id read_supplement(const struct elf_file *file, const char **name)
{
	const Elf_Data *data = elf_getdata(elf_file_section(file, ".debug_sup"), NULL);
	struct cursor in = cursor_over(data ? data->d_buf : NULL,
				       data && data->d_buf ? data->d_size : 0, false);

	cursor_bytes(&in, 3);
	*name = cursor_string(&in);

	size_t size = cursor_u8(&in);
	const void *checksum = cursor_bytes(&in, size);

	return build_id_from(checksum, checksum ? size : 0);
}

static bool keep_if_common(struct elf_file *common, const struct build_id *id)
{
	const char *name;
	struct build_id checksum = read_supplement(common, &name);

	return build_id_equal(&checksum, id) || elf_file_keep_if_build(common, id);
}

/* dwz moves what several programs' DWARF has in common to one more file. */
static void open_common_part(struct image *image, const struct elf_file *file)
{
	const char *root = image->symbolizer->options.root, *name;
	struct elf_file *common = &image->common_file;
	char text[BUILD_ID_TEXT_SIZE];
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(image->dwarf, &name, &bytes);
	struct build_id id =
		size > 0 ? build_id_from(bytes, (size_t)size) : read_supplement(file, &name);

	if (!id.size)
		return;

	AUTO_FREE char *real = file->path ? realpath(file->path, NULL) : NULL;

	build_id_format(&id, text);
	if (name[0] == '/')
		image_open_related(image, common, "%s", name);
	else if (real)
		elf_file_open_at(common, "", "%.*s%s", (int)(basename(real) - real), real, name);
	if (!keep_if_common(common, &id))
		elf_file_open_at(common, root, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", text,
				 text + 2);
	if (keep_if_common(common, &id) || downloaded_file_open(common, &id, "debuginfo"))
		image->common_dwarf = open_dwarf(image, common);
	if (image->common_dwarf)
		dwarf_setalt(image->dwarf, image->common_dwarf);
	else
		image_warn(image,
			   "some inlined functions of '%s' are not shown: they are described in "
			   "'%s', which is missing or from another build",
			   image->path, name);
}

Dwarf *image_dwarf(struct image *image)
{
	if (image_first_need(image, PART_DWARF)) {
		const struct elf_file *file = image_file(image);

		if (!elf_file_has_lines(file) && image_debug_file(image)->elf)
			file = &image->debug_file;
		if (file->elf)
			image->dwarf = open_dwarf(image, file);
		if (image->dwarf)
			open_common_part(image, file);
	}
	return image->dwarf;
}
