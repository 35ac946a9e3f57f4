/* Finding an image's file, wherever it is by now. Only this machine is searched. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "symbol/file/build_cache.h"
#include "symbol/file/debug_files.h"
#include "symbol/image.h"

static const char *root_of(const struct image *image)
{
	return image->symbolizer->options.root;
}

/* Another root stands for another machine, whose processes these are not. */
static bool may_ask_process(const struct image *image)
{
	return image->origin.pid > 0 && !root_of(image)[0];
}

bool image_open_related(const struct image *image, struct elf_file *file, const char *format, ...)
{
	char path[PATH_MAX], root[PROCESS_PATH_SIZE];
	va_list arguments;

	va_start(arguments, format);

	size_t length = (size_t)vsnprintf(path, sizeof(path), format, arguments);

	va_end(arguments);
	if (length >= sizeof(path))
		return false;
	return (image->is_from_process &&
		elf_file_open_at(file, process_root(image->origin.pid, root), "%s", path)) ||
	       elf_file_open_at(file, root_of(image), "%s", path);
}

static bool is_expected(const struct image *image)
{
	if (image->expected.size) {
		struct build_id found = elf_file_build_id(&image->file);

		return build_id_equal(&found, &image->expected);
	}

	struct file_stamp found = elf_file_stamp(&image->file);

	return !memcmp(&found, &image->expected_stamp, sizeof(found));
}

static bool keep_if_expected(struct image *image)
{
	if (!is_expected(image))
		elf_file_close(&image->file);
	return image->file.elf;
}

static bool open_in_process(struct image *image)
{
	AUTO_CLOSE int held = may_ask_process(image) ? process_hold_mapped(&image->origin) : -1;
	char path[PROCESS_PATH_SIZE];

	if (held < 0 || !elf_file_open(&image->file, descriptor_path(held, path)))
		return false;
	free(TAKE(image->file.path)); /* it goes with the descriptor */
	return image->is_from_process = keep_if_expected(image);
}

static bool open_cached(const struct image *image, struct elf_file *file,
			const struct file_identity *identity, const char *leaf)
{
	char path[PATH_MAX];

	return build_cache_path(identity, leaf, path) &&
	       elf_file_open_at(file, root_of(image), "%s", path);
}

static bool open_copy(struct image *image)
{
	const struct file_identity identity = { image->expected, image->expected_stamp };

	return open_cached(image, &image->file, &identity,
			   strcmp(image->path, VDSO_PATH) ? "elf" : "vdso") &&
	       keep_if_expected(image);
}

static void warn_of_other_build(const struct image *image, const struct build_id *found)
{
	char found_text[BUILD_ID_TEXT_SIZE], expected_text[BUILD_ID_TEXT_SIZE];
	const char *outcome = image->file.elf ? "names come from the copy in "
					      : "put the recorded build back, or record again";
	const char *cache = image->file.elf ? build_cache_name() : "";

	if (!image->expected.size) {
		image_warn_of_change(image,
				     "'%s' is not used: it has changed since it was recorded; %s%s",
				     image->path, outcome, cache);
		return;
	}
	image_warn_of_change(
		image, "'%s' is not used: its build id is %s, but the recording's is %s; %s%s",
		image->path, found->size ? build_id_format(found, found_text) : "missing",
		build_id_format(&image->expected, expected_text), outcome, cache);
}

static void open_file(struct image *image)
{
	const char *root = root_of(image);
	bool is_there =
		image->path[0] == '/'
			? elf_file_open_at(&image->file, root, "%s", image->path)
			: !strcmp(image->path, VDSO_PATH) && elf_file_open(&image->file, VDSO_PATH);
	struct build_id found = elf_file_build_id(&image->file);

	if ((!image->expected.size && !image->expected_stamp.kind) || is_expected(image))
		return;
	/* The user's own copy may differ from the recorded file just by having its symbols. */
	if (is_there && root[0] && !image->expected.size) {
		image_warn_of_change(image,
				     "names may be wrong: the copy of '%s' differs from the file "
				     "that was recorded, which had no build id",
				     image->path);
		return;
	}
	elf_file_close(&image->file);
	if (open_in_process(image))
		return;
	if (root[0] ? elf_file_open_at(&image->file, root, "/%s", basename(image->path)) &&
			      keep_if_expected(image)
		    : downloaded_file_open(&image->file, &image->expected, "executable"))
		return;
	open_copy(image);
	image->was_replaced = is_there;
	if (is_there)
		warn_of_other_build(image, &found);
}

const struct elf_file *image_file(struct image *image)
{
	if (image_first_need(image, PART_FILE) && image->kind == IMAGE_FILE)
		open_file(image);
	return &image->file;
}

bool image_is_elf(struct image *image)
{
	return image_file(image)->elf;
}

/* perf keeps the debug file with the program. The program's copy may be unstripped, too. */
static bool open_cached_debug_file(struct image *image, const struct build_id *id)
{
	const struct file_identity identity = { *id };
	struct elf_file *debug = &image->debug_file;

	if (open_cached(image, debug, &identity, "debug") && elf_file_keep_if_build(debug, id))
		return true;
	if (open_cached(image, debug, &identity, "elf") && !elf_file_section(debug, ".symtab"))
		elf_file_close(debug);
	return elf_file_keep_if_build(debug, id);
}

const struct elf_file *image_debug_file(struct image *image)
{
	struct elf_file *debug = &image->debug_file;
	char root[PROCESS_PATH_SIZE];
	const char *stale = NULL;

	if (!image_first_need(image, PART_DEBUG_FILE) || !image_file(image)->elf ||
	    debug_file_open(debug, &image->file, root_of(image), image->path, &stale))
		return debug;

	struct build_id id = elf_file_build_id(&image->file);

	if ((image->is_from_process &&
	     debug_file_open(debug, &image->file, process_root(image->origin.pid, root),
			     image->path, &stale)) ||
	    (!root_of(image)[0] && downloaded_file_open(debug, &id, "debuginfo")) ||
	    open_cached_debug_file(image, &id))
		return debug;
	if (stale)
		image_warn(image,
			   "the debug file '%s' is not used: it is from another build of '%s'",
			   stale, image->path);
	return debug;
}

/* Anyone can leave a pipe in /tmp, and reading it would never end. */
static int hold_regular(const char *root, const char *path)
{
	char whole[PATH_MAX];
	struct stat status;

	if (snprintf(whole, sizeof(whole), "%s%s", root, path) >= PATH_MAX)
		return -1;

	int fd = open(whole, O_PATH | O_CLOEXEC);

	if (fd >= 0 && (fstat(fd, &status) || !S_ISREG(status.st_mode)))
		close_fd(&fd);
	return fd;
}

static int hold_in_process(const struct image *image)
{
	if (image->kind == IMAGE_JITDUMP)
		return process_hold_mapped(&image->origin);

	AUTO_CLOSE int tmp = process_hold_tmp(image->origin.pid);

	return tmp < 0 ? -1 : process_hold_perf_map(tmp, process_inner_pid(image->origin.pid));
}

static int hold_by_own_name(const struct image *image)
{
	if (!root_of(image)[0] && file_was_replaced(image->path, image->origin.number))
		return -1;
	return hold_regular(root_of(image), image->path);
}

int image_hold_jit_file(const struct image *image)
{
	const char *stand_in = image->stand_in;
	bool is_spare = stand_in && !strcmp(strrchr(stand_in, '.') ?: "", SPARE_SUFFIX);
	/* Unless the recording says otherwise, the process is likelier gone than in a container. */
	int fd = stand_in && !is_spare ? hold_regular(root_of(image), stand_in)
				       : hold_by_own_name(image);

	if (fd < 0 && is_spare)
		fd = hold_regular(root_of(image), stand_in);
	if (fd < 0 && may_ask_process(image))
		fd = hold_in_process(image);
	if (fd < 0 && stand_in && image->kind == IMAGE_JITDUMP)
		fd = hold_by_own_name(image);
	return fd;
}

enum names_gap image_names_gap(struct image *image)
{
	char path[PATH_MAX];

	if (image->kind == IMAGE_JIT)
		return image->listing.length || image->growth.symbols.count ? GAP_NOT_LISTED
									    : GAP_NO_LIST;
	if (image->kind != IMAGE_FILE || image->path[0] != '/')
		return GAP_NONE;
	if (!strcmp(image->path, "//toolong"))
		return GAP_PATH_TOO_LONG;
	if (image_file(image)->elf)
		return elf_file_section(&image->file, ".symtab") || image_debug_file(image)->elf
			       ? GAP_PARTLY_STRIPPED
			       : GAP_STRIPPED;
	if (image->was_replaced ||
	    snprintf(path, sizeof(path), "%s%s", root_of(image), image->path) >= PATH_MAX)
		return GAP_NONE;
	if (!access(path, R_OK))
		return GAP_NOT_ELF;
	return errno == EACCES ? GAP_FORBIDDEN : GAP_GONE;
}
