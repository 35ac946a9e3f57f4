#include "symbol/file/debug_files.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

struct debug_search {
	const char *root, *path; /* of the program */
	struct build_id id;
	uint32_t checksum; /* in its link */
};

bool elf_file_keep_if_build(struct elf_file *file, const struct build_id *id)
{
	struct build_id found = elf_file_build_id(file);

	if (!build_id_equal(&found, id))
		elf_file_close(file);
	return file->elf;
}

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line") || elf_file_section(file, ".zdebug_line");
}

bool downloaded_file_open(struct elf_file *file, const struct build_id *id, const char *leaf)
{
	static const struct {
		const char *variable, *below;
	} places[] = { { "DEBUGINFOD_CACHE_PATH", "" },
		       { "XDG_CACHE_HOME", "/debuginfod_client" },
		       { "HOME", "/.cache/debuginfod_client" } };
	char text[BUILD_ID_TEXT_SIZE];

	for (size_t i = 0; id->size && i < COUNT_OF(places); i++) {
		const char *folder = getenv(places[i].variable);

		if (folder && folder[0])
			return elf_file_open_at(file, folder, "%s/%s/%s", places[i].below,
						build_id_format(id, text), leaf) &&
			       elf_file_keep_if_build(file, id);
	}
	return false;
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum)
{
	size_t size;
	const void *bytes = elf_rawfile(file->elf, &size);

	return bytes && crc32_z(0, bytes, size) == checksum;
}

/* A build id is quicker to check than the link's checksum of the whole file. */
static bool is_linked_file(const struct elf_file *file, const struct build_id *id,
			   uint32_t checksum)
{
	struct build_id found = elf_file_build_id(file);

	return id->size ? build_id_equal(&found, id) : has_checksum(file, checksum);
}

/* Sets `is_other` if a file of that name is from another build. */
static bool open_named(struct elf_file *debug, const struct debug_search *search, const char *name,
		       const char *suffix, bool *is_other)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_FOLDER, "" } };
	const char *slash = strrchr(search->path, '/');

	for (size_t i = 0; slash && i < COUNT_OF(places); i++) {
		if (!i && !suffix[0] && !strcmp(name, slash + 1))
			continue; /* that is the stripped file itself */
		if (!elf_file_open_at(debug, search->root, "%s%.*s%s/%s%s", places[i].before,
				      (int)(slash - search->path), search->path, places[i].after,
				      name, suffix))
			continue;
		if (is_linked_file(debug, &search->id, search->checksum))
			return true;
		elf_file_close(debug);
		*is_other = true;
	}
	return false;
}

bool debug_file_open(struct elf_file *debug, const struct elf_file *program, const char *root,
		     const char *path, const char **stale)
{
	struct build_id id = elf_file_build_id(program);
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(&id, text);
	if (id.size &&
	    elf_file_open_at(debug, root, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", text,
			     text + 2) &&
	    elf_file_keep_if_build(debug, &id))
		return true;

	struct debug_search search = { root, path, id };
	const char *link = dwelf_elf_gnu_debuglink(program->elf, &search.checksum);
	bool is_other = false;

	if (link && open_named(debug, &search, link, "", &is_other))
		return true;
	if (is_other)
		*stale = link;
	/* Without a link, the build id still vouches for a file that is named after the program. */
	return !link && id.size &&
	       (open_named(debug, &search, basename(path), ".debug", &is_other) ||
		open_named(debug, &search, basename(path), "", &is_other));
}
