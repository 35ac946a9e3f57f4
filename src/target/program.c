#include "target/program.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool is_path(const char *name)
{
	return strchr(name, '/');
}

void program_search_start(struct program_search *search, const char *name)
{
	search->name = name;
	search->folders = !*name ? NULL : is_path(name) ? "" : getenv("PATH") ?: "/bin:/usr/bin";
}

bool program_search_next(struct program_search *search)
{
	while (search->folders) {
		const char *folder = search->folders;
		int length = (int)MIN(strcspn(folder, ":"), PATH_MAX);

		search->folders = strchr(folder, ':');
		search->folders += search->folders != NULL;
		if (snprintf(search->path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "",
			     search->name) < PATH_MAX)
			return true;
	}
	return false;
}

bool program_search_goes_on(const struct program_search *search, int code)
{
	return !is_path(search->name) && (code == ENOENT || code == ENOTDIR || code == EACCES ||
					  code == ESTALE || code == ENODEV || code == ETIMEDOUT);
}

bool program_find(const char *name, char path[PATH_MAX])
{
	struct program_search search;
	struct stat file;

	for (program_search_start(&search, name); program_search_next(&search);) {
		if (stat(search.path, &file) || !S_ISREG(file.st_mode) || access(search.path, X_OK))
			continue;
		memcpy(path, search.path, strlen(search.path) + 1);
		return true;
	}
	return false;
}
