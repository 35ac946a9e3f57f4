#include "machine/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "machine/machine.h"

#define ROOT "/sys/"

/* Leaves room for a final slash. */
PRINTF_LIKE(2, 0) static bool make_path(char path[PATH_MAX], const char *format, va_list arguments)
{
	size_t room = PATH_MAX - sizeof(ROOT);
	int length = vsnprintf(stpcpy(path, ROOT), room, format, arguments);

	errno = ENAMETOOLONG;
	return length >= 0 && (size_t)length < room;
}

static int read_from_snapshot(const struct snapshot *snapshot, const char *path, char *value)
{
	size_t at = snapshot_seek(snapshot, path);

	if (at == snapshot->files.count || strcmp(snapshot->files.items[at].path, path))
		return ENOENT;

	int length = snprintf(value, SYSFS_VALUE_SIZE, "%s", snapshot->files.items[at].content);

	return length < SYSFS_VALUE_SIZE ? 0 : EOVERFLOW;
}

bool sysfs_read(const struct tally_machine *machine, char value[SYSFS_VALUE_SIZE],
		const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	bool fits = make_path(path, format, arguments);
	va_end(arguments);
	value[0] = '\0';
	if (!fits)
		return false;
	errno = machine->snapshot
			? read_from_snapshot(machine->snapshot, path + strlen(ROOT), value)
			: file_read_value(path, value, SYSFS_VALUE_SIZE);
	return !errno;
}

static struct tally_error *add_name(struct listing *listing, const char *name, size_t length)
{
	const char *copy = arena_strndup(&listing->arena, name, length);

	return copy ? array_push(&listing->names, copy) : error_no_memory();
}

static struct tally_error *list_snapshot(const struct snapshot *snapshot, const char *folder,
					 struct listing *listing)
{
	size_t prefix = strlen(folder);

	for (size_t i = snapshot_seek(snapshot, folder); i < snapshot->files.count; i++) {
		const char *path = snapshot->files.items[i].path;

		if (strncmp(path, folder, prefix))
			break;

		const char *name = path + prefix;
		const char *last = listing->names.count ? *array_last(&listing->names) : "";
		size_t length = strcspn(name, "/");

		if (length && (strncmp(last, name, length) || last[length]))
			TRY(add_name(listing, name, length));
	}
	return NULL;
}

static struct tally_error *list_live(const char *path, struct listing *listing)
{
	DIR *folder = opendir(path);
	struct tally_error *error = NULL;

	if (!folder)
		return errno == EMFILE || errno == ENFILE || errno == ENOMEM
			       ? error_system(errno, "cannot list %s", path)
			       : NULL;
	for (struct dirent *entry; !error && (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			error = add_name(listing, entry->d_name, strlen(entry->d_name));
	closedir(folder);
	return error;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

struct tally_error *sysfs_list(const struct tally_machine *machine, struct listing *listing,
			       const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	bool fits = make_path(path, format, arguments);
	va_end(arguments);
	if (!fits)
		return NULL;
	memcpy(path + strlen(path), "/", sizeof("/"));
	TRY(machine->snapshot ? list_snapshot(machine->snapshot, path + strlen(ROOT), listing)
			      : list_live(path, listing));
	array_sort(&listing->names, compare_names);
	return NULL;
}

void listing_free(struct listing *listing)
{
	array_free(&listing->names);
	arena_free(&listing->arena);
}
