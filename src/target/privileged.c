#include "target/privileged.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "target/program.h"

bool command_sheds_counters(const char *name)
{
	char path[PATH_MAX];
	struct statvfs mount;
	struct stat file;

	if (!program_find(name, path) || stat(path, &file))
		return false;
	if (access(path, R_OK))
		return true;

	bool gains = (file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
		     (file.st_mode & S_ISGID && file.st_gid != getegid()) ||
		     (geteuid() && getxattr(path, "security.capability", NULL, 0) > 0);

	return gains && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
	       (statvfs(path, &mount) || !(mount.f_flag & ST_NOSUID));
}
