#include "symbol/file/process_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/file.h"

#define UNLINKED_SUFFIX " (deleted)"

enum {
	STATUS_LIMIT = 1 << 20,
	LINKS_SEARCHED = 1024,
};

/* Only the inode counts: overlays and btrfs show stat() other devices, and use its high bits. */
bool descriptor_has_number(int fd, struct file_number number)
{
	struct stat status;

	return number.inode && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	       (uint32_t)status.st_ino == (uint32_t)number.inode;
}

bool descriptor_is_at(int fd, const char *path)
{
	struct stat status;

	return !stat(path, &status) && file_is_open_as(&status, fd);
}

uint64_t descriptor_size(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? UINT64_MAX : (uint64_t)status.st_size;
}

const char *descriptor_path(int fd, char path[PROCESS_PATH_SIZE])
{
	snprintf(path, PROCESS_PATH_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

static bool has_root(pid_t tid)
{
	char path[PROCESS_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/root", tid);
	return !access(path, F_OK) || errno != ENOENT;
}

/* /proc shows nothing of a process through a first thread that has ended before the others. */
static pid_t living_thread(pid_t pid)
{
	char path[PROCESS_PATH_SIZE];
	pid_t tid = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *folder = has_root(pid) ? NULL : opendir(path);

	if (!folder)
		return pid;
	for (const struct dirent *entry; (!tid || !has_root(tid)) && (entry = readdir(folder));)
		tid = (pid_t)strtol(entry->d_name, NULL, 10);
	closedir(folder);
	return tid ?: pid;
}

const char *process_root(pid_t pid, char path[PROCESS_PATH_SIZE])
{
	snprintf(path, PROCESS_PATH_SIZE, "/proc/%d/root", living_thread(pid));
	return path;
}

static int hold_if_mapped(int folder, const char *name, const struct mapped_file *file)
{
	int fd = openat(folder, name, O_PATH | O_CLOEXEC);
	char path[PROCESS_PATH_SIZE];

	if (fd >= 0 && file->number.inode &&
	    (!descriptor_has_number(fd, file->number) ||
	     file_was_replaced(descriptor_path(fd, path), file->number)))
		close_fd(&fd);
	return fd;
}

/* The file may have been deleted since `path` was noted. */
static bool leads_to(int folder, const char *link, const char *path)
{
	char target[PATH_MAX] = "";
	size_t length = strlen(path);

	return readlinkat(folder, link, target, sizeof(target) - 1) > 0 &&
	       !strncmp(target, path, length) &&
	       (!target[length] || !strcmp(target + length, UNLINKED_SUFFIX));
}

/* `links` is "fd" or "map_files". */
static int hold_by_link(const struct mapped_file *file, const char *links)
{
	char path[PROCESS_PATH_SIZE];
	const struct dirent *entry;
	int fd = -1;

	snprintf(path, sizeof(path), "/proc/%d/%s", file->pid, links);

	DIR *folder = opendir(path);

	if (!folder)
		return -1;
	for (int i = 0; fd < 0 && i < LINKS_SEARCHED && (entry = readdir(folder)); i++)
		if (leads_to(dirfd(folder), entry->d_name, file->path))
			fd = hold_if_mapped(dirfd(folder), entry->d_name, file);
	closedir(folder);
	return fd;
}

/* Only root may follow the latter. */
static int hold_by_any_link(const struct mapped_file *file)
{
	int fd = hold_by_link(file, "fd");

	return fd >= 0 ? fd : hold_by_link(file, "map_files");
}

static int hold_through_thread(const struct mapped_file *file)
{
	char path[PATH_MAX + PROCESS_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/root%s", file->pid, file->path);

	int fd = hold_if_mapped(AT_FDCWD, path, file);

	if (fd >= 0)
		return fd;
	/* This way leads to any file, but is only for root. */
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid,
		 file->start, file->end);
	fd = hold_if_mapped(AT_FDCWD, path, file);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/exe", file->pid);
	fd = hold_if_mapped(AT_FDCWD, path, file);
	/* A mapping's bounds change when a part of it gets another protection. */
	return fd >= 0 ? fd : hold_by_any_link(file);
}

int process_hold_mapped(const struct mapped_file *file)
{
	if (file->pid <= 0 || !file->number.inode)
		return -1;

	int fd = hold_through_thread(file);
	struct mapped_file other = *file;

	if (fd < 0)
		other.pid = living_thread(file->pid);
	return other.pid == file->pid ? fd : hold_through_thread(&other);
}

int process_hold_named(struct mapped_file *file)
{
	char path[PATH_MAX + PROCESS_PATH_SIZE];
	struct stat status;

	file->number = (struct file_number){ 0 };
	if (file->path[0] != '/' || path_is_anonymous(file->path))
		return -1;
	snprintf(path, sizeof(path), "/proc/%d/root%s", file->pid, file->path);

	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0)
		fd = hold_by_any_link(file);
	if (fd < 0)
		fd = open(file->path, O_PATH | O_CLOEXEC);
	if (fd >= 0 && !fstat(fd, &status))
		file->number = (struct file_number){ major(status.st_dev), minor(status.st_dev),
						     status.st_ino };
	return fd;
}

pid_t process_inner_pid(pid_t pid)
{
	AUTO_TEXT struct text status = { 0 };
	char path[PROCESS_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	if (error_discard(file_read(path, STATUS_LIMIT, &status)))
		return 0;

	const char *line = strstr(text_string(&status), "\nNStgid:\t");

	if (!line)
		return pid;

	const char *last = memrchr(line, '\t', 1 + strcspn(line + 1, "\n"));

	return (pid_t)strtol(last, NULL, 10);
}

int process_hold_tmp(pid_t pid)
{
	char path[PROCESS_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/root/tmp", living_thread(pid));
	return open(path, O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW);
}

int process_hold_perf_map(int tmp, pid_t inner_pid)
{
	char name[PROCESS_PATH_SIZE];
	struct stat status;

	snprintf(name, sizeof(name), PERF_MAP_NAME, inner_pid);

	int fd = openat(tmp, name, O_PATH | O_CLOEXEC | O_NOFOLLOW);

	if (fd >= 0 && (fstat(fd, &status) || !S_ISREG(status.st_mode)))
		close_fd(&fd);
	return fd;
}

bool path_is_unlinked(const char *path)
{
	size_t length = strlen(path), suffix = strlen(UNLINKED_SUFFIX);

	return length > suffix && !strcmp(path + length - suffix, UNLINKED_SUFFIX);
}

bool path_is_jitdump(const char *path)
{
	const char *name = strrchr(path, '/');

	return name && name[1] == 'j' &&
	       (!fnmatch("/jit-[0-9]*.dump", name, 0) ||
		!fnmatch("/jit-[0-9]*.dump" UNLINKED_SUFFIX, name, 0));
}

bool path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",   "/anon_hugepage",
						"/SYSV",  "[heap]",      "[stack",
						"[anon:", "[anon_shmem:" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}
