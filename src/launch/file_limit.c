#include "launch/file_limit.h"

#include <sys/resource.h>

static struct rlimit original;

/* If the limit stays as it is, an open that runs into it says so. */
void file_limit_raise(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return;
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		original = limit;
}

void file_limit_restore(void)
{
	if (original.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original);
}
