#include "source/privileged.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool is_program(const char *path, struct stat *file)
{
	return !stat(path, file) && S_ISREG(file->st_mode) && !access(path, X_OK);
}

static bool find_program(const char *name, char path[PATH_MAX], struct stat *file)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, file);
	for (size_t length;; folders += length + 1) {
		length = strcspn(folders, ":");
		if (snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, folders, length ? "/" : "",
			     name) < PATH_MAX &&
		    is_program(path, file))
			return true;
		if (!folders[length])
			return false;
	}
}

bool command_sheds_counters(const char *name)
{
	char path[PATH_MAX];
	struct statvfs mount;
	struct stat file;

	if (!find_program(name, path, &file))
		return false;
	if (access(path, R_OK))
		return true;

	bool gains = (file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
		     (file.st_mode & S_ISGID && file.st_gid != getegid()) ||
		     (geteuid() && getxattr(path, "security.capability", NULL, 0) > 0);

	return gains && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
	       (statvfs(path, &mount) || !(mount.f_flag & ST_NOSUID));
}
