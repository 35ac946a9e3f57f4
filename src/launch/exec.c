#include "launch/exec.h"

#include <errno.h>
#include <paths.h>
#include <string.h>

#include "target/program.h"

static int exec_file(struct soft_pmu *soft, const char *path, char *const argv[])
{
	if (soft)
		return soft_pmu_exec(soft, path, argv);
	execv(path, argv);
	return errno;
}

/* A file that the kernel does not recognise is taken for a shell script. */
static int exec_file_or_script(struct soft_pmu *soft, const char *path, char *const argv[])
{
	int code = exec_file(soft, path, argv);
	size_t count = 1;

	if (code != ENOEXEC)
		return code;
	while (argv[count])
		count++;

	AUTO_FREE const char **longer = calloc(count + 2, sizeof(*longer));

	if (!longer)
		return ENOMEM;
	longer[0] = _PATH_BSHELL;
	longer[1] = path;
	memcpy(longer + 2, argv + 1, (count - 1) * sizeof(*argv));
	return exec_file(soft, _PATH_BSHELL, (char *const *)longer);
}

int exec_command(struct soft_pmu *soft, char *const argv[])
{
	struct program_search search;
	int verdict = ENOENT;

	for (program_search_start(&search, argv[0]); program_search_next(&search);) {
		int code = exec_file_or_script(soft, search.path, argv);

		if (!program_search_goes_on(&search, code))
			return code;
		verdict = code == EACCES ? code : verdict;
	}
	return verdict;
}
