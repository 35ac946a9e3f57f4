#include "symbol/file/build_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "symbol/file/elf_file.h"

#define FREE_SPACE_KEPT (UINT64_C(2) << 30) /* or a tenth of a small disk */

enum {
	BYTES_PER_RECORDING = 1 << 30,
	SYSTEM_BYTES_PER_RECORDING = 32 << 20,
	/* A link costs nothing, but is spoilt if the file is written over in place. */
	LINKED_FROM = 32 << 20,
	REMINDER_STEP = 256 << 20,
	COPY_STEP = 1 << 30,
};

#define PRINT_PATH(path, ...) (snprintf(path, PATH_MAX, __VA_ARGS__) < PATH_MAX)

static const char *chosen_folder(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	return chosen && chosen[0] ? chosen : NULL;
}

const char *build_cache_name(void)
{
	return chosen_folder() ?: "~/.debug";
}

struct file_identity file_identity_of(const char *path)
{
	struct file_identity identity = { build_id_of_file(path) };

	if (!identity.id.size)
		identity.stamp = file_stamp_of(path);
	return identity;
}

bool build_cache_folder(char folder[PATH_MAX])
{
	const char *chosen = chosen_folder(), *home = getenv("HOME");
	char here[PATH_MAX];

	if (!chosen)
		return home && home[0] == '/' && PRINT_PATH(folder, "%s/.debug", home);
	if (chosen[0] != '/')
		return getcwd(here, sizeof(here)) && PRINT_PATH(folder, "%s/%s", here, chosen);
	return strcmp(chosen, "/dev/null") && PRINT_PATH(folder, "%s", chosen);
}

/* Sets `key` to the file's name in the cache. Links are two folders deep, as perf's are. */
static bool link_path(const char *folder, const struct file_identity *file,
		      char key[BUILD_ID_TEXT_SIZE], char path[PATH_MAX])
{
	uint64_t words[] = { file->stamp.size, file->stamp.modified_ns, file->stamp.checksum };
	struct build_id of_stamp = build_id_from(words, sizeof(words));

	build_id_format(file->id.size ? &file->id : &of_stamp, key);
	if (file->id.size)
		return PRINT_PATH(path, "%s/.build-id/%.2s/%s", folder, key, key + 2);
	return file->stamp.size && PRINT_PATH(path, "%s/.tally/stamps/%s", folder, key);
}

bool build_cache_path(const struct file_identity *file, const char *leaf, char path[PATH_MAX])
{
	char folder[PATH_MAX], key[BUILD_ID_TEXT_SIZE], link[PATH_MAX];

	return build_cache_folder(folder) && link_path(folder, file, key, link) &&
	       PRINT_PATH(path, "%s/%s", link, leaf);
}

/* Makes the folders that lead to `path`, and gives an errno or 0. */
static int make_way(const char *path)
{
	char folder[PATH_MAX], part[PATH_MAX];
	struct stat status;

	if (!build_cache_folder(folder))
		return ENOENT;
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(part, sizeof(part), "%.*s", (int)(slash - path), path);
		if (!stat(part, &status))
			continue;
		/* Under sudo the home may be a user's, who could not remove what root left. */
		if (!chosen_folder() && !strcmp(part, folder) &&
		    (stat(getenv("HOME") ?: "", &status) || status.st_uid != geteuid()))
			return EACCES;
		/* What it holds may come from folders that others could not enter. */
		if (mkdir(part, strcmp(part, folder) ? 0755 : 0700) && errno != EEXIST)
			return errno;
	}
	return 0;
}

static bool has_room(int fd, uint64_t size)
{
	struct statvfs disk;

	return fstatvfs(fd, &disk) || !disk.f_blocks ||
	       disk.f_bavail * disk.f_frsize >=
		       size + MIN(FREE_SPACE_KEPT, disk.f_blocks * disk.f_frsize / 10);
}

static int copy_contents(const char *source, int out)
{
	AUTO_CLOSE int in = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (in < 0 || fstat(in, &status))
		return errno;
	if (!has_room(out, (uint64_t)status.st_size))
		return ENOSPC;
	for (off_t done = 0; done < status.st_size;) {
		ssize_t sent = sendfile(out, in, &done, MIN(status.st_size - done, COPY_STEP));

		if (!sent || (sent < 0 && errno != EINTR))
			return sent ? errno : EIO;
	}
	/* A stamp may hold the time. */
	if (futimens(out, (struct timespec[]){ status.st_atim, status.st_mtim }))
		return errno;
	return fchmod(out, (status.st_mode & 0644) | 0600) ? errno : 0;
}

static int copy_vdso(int out)
{
	CLEANUP(elf_file_close) struct elf_file vdso = { 0 };
	size_t size = 0;
	const char *bytes = elf_file_open(&vdso, VDSO_PATH) ? elf_rawfile(vdso.elf, &size) : NULL;

	return bytes ? file_write_all(out, bytes, size) : ENOENT;
}

/* Another recording may be adding the same file, and a report reading it. */
static int copy_atomically(const char *source, const char *path)
{
	char draft[PATH_MAX];

	if (!PRINT_PATH(draft, "%s.XXXXXX", path))
		return ENAMETOOLONG;

	AUTO_CLOSE int out = mkostemp(draft, O_CLOEXEC);

	if (out < 0)
		return errno;

	int code = strcmp(source, VDSO_PATH) ? copy_contents(source, out) : copy_vdso(out);

	if (!code && rename(draft, path))
		code = errno;
	if (code)
		unlink(draft);
	return code;
}

static void note_failure(struct cache_additions *added, int code)
{
	if (code && !added->failures++)
		added->first_failure = code;
}

static bool has_identity(const char *path, const struct file_identity *file)
{
	if (file->id.size) {
		struct build_id id = build_id_of_file(path);

		return build_id_equal(&id, &file->id);
	}

	struct file_stamp stamp = file_stamp_of(path);

	return !memcmp(&stamp, &file->stamp, sizeof(stamp));
}

static int add_link(const char *link, const char *name, const char *key)
{
	char target[PATH_MAX];

	if (!PRINT_PATH(target, "../../%s/%s", name, key))
		return ENAMETOOLONG;
	if (!access(link, F_OK))
		return 0;
	unlink(link); /* it may lead nowhere */
	return make_way(link) ?: (symlink(target, link) && errno != EEXIST ? errno : 0);
}

/* One build may be stripped or not, so the larger file is the better. */
static bool is_kept(const char *path, uint64_t size, const struct file_identity *file)
{
	struct stat status;

	return !stat(path, &status) && (uint64_t)status.st_size >= size &&
	       ((!file->id.size && status.st_nlink == 1) || has_identity(path, file));
}

void build_cache_add(struct cache_additions *added, const char *source, const char *name,
		     const struct file_identity *file, const char *leaf, bool is_system)
{
	char folder[PATH_MAX], key[BUILD_ID_TEXT_SIZE], link[PATH_MAX], path[PATH_MAX];
	struct stat status;
	uint64_t size = stat(source, &status) ? 0 : (uint64_t)status.st_size;

	name += strspn(name, "/");
	if (!build_cache_folder(folder) || !link_path(folder, file, key, link) ||
	    !PRINT_PATH(path, "%s/%s", link, leaf) || is_kept(path, size, file) ||
	    (is_system && added->system_bytes + size > SYSTEM_BYTES_PER_RECORDING) ||
	    !has_identity(source, file))
		return;
	if (strstr(name, "../") || strlen(name) > PATH_MAX / 2)
		name = "other";

	int code = 0;

	if (access(link, F_OK))
		code = PRINT_PATH(path, "%s/%s/%s/%s", folder, name, key, leaf) ? make_way(path)
										: ENAMETOOLONG;
	if (!code &&
	    (size < LINKED_FROM || linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW)))
		code = added->bytes < BYTES_PER_RECORDING ? copy_atomically(source, path) : EDQUOT;
	code = code ?: add_link(link, name, key);
	added->bytes += code ? 0 : size;
	added->system_bytes += is_system ? size : 0;
	note_failure(added, is_system ? 0 : code);
}

void build_cache_add_at(struct cache_additions *added, const char *source, const char *path)
{
	struct stat status;

	note_failure(added, make_way(path) ?: copy_atomically(source, path));
	if (!stat(path, &status))
		added->bytes += (uint64_t)status.st_size;
}

uint64_t build_cache_account(const struct cache_additions *added)
{
	char folder[PATH_MAX], path[PATH_MAX];
	uint64_t before = 0;

	if (!added->bytes || !build_cache_folder(folder) ||
	    !PRINT_PATH(path, "%s/.tally/bytes", folder) || make_way(path))
		return 0;

	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);

	if (fd < 0 || flock(fd, LOCK_EX) || read(fd, &before, sizeof(before)) < 0)
		return 0;

	uint64_t total = before + added->bytes;

	if (pwrite(fd, &total, sizeof(total), 0) != sizeof(total))
		return 0;
	return total / REMINDER_STEP > before / REMINDER_STEP ? total : 0;
}

bool path_is_of_system(const char *path)
{
	static const char *const folders[] = { "/usr/lib", "/usr/bin/", "/usr/sbin/",
					       "/lib",     "/bin/",     "/sbin/" };

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (!strncmp(path, folders[i], strlen(folders[i])))
			return true;
	return false;
}
