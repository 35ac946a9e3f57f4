/* Starting the command: execvp(), but under the translator. */
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <sys/personality.h>

#include "soft/kernel_call.h"
#include "soft/launch.h"
#include "soft/pmu.h"

static long execute(long number, const long args[5])
{
	return kernel_call(number, args[0], args[1], args[2], args[3], args[4]);
}

static int exec_file(struct soft_pmu *pmu, const char *path, char *const argv[])
{
	struct session *shared = pmu->view.shared;
	struct handoff handoff = { .cookie = shared->settings.cookie,
				   .session_id = pmu->session_id };
	struct launch launch = {
		.folder = AT_FDCWD,
		.path = path,
		.name = path,
		.argv = argv,
		.envp = environ,
		.helper = pmu->helper,
		.execute = execute,
	};
	int code = launch_inspect(&launch);

	if (code)
		return code;

	AUTO_FREE void *scratch = malloc(launch_scratch_size(&launch));

	shared->launched = true;
	code = launch_exec(&launch, shared, handoff, scratch);
	shared->launched = false;
	return code;
}

/* A file that the kernel does not recognise is taken for a shell script. */
static int exec_file_or_script(struct soft_pmu *pmu, const char *path, char *const argv[])
{
	int code = exec_file(pmu, path, argv);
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
	return exec_file(pmu, _PATH_BSHELL, (char *const *)longer);
}

static int search_path(struct soft_pmu *pmu, char *const argv[])
{
	const char *folders = getenv("PATH");
	AUTO_TEXT struct text path = { 0 };
	int verdict = ENOENT;

	if (!folders)
		folders = "/bin:/usr/bin";
	do {
		size_t length = strcspn(folders, ":");

		text_truncate(&path, 0);
		text_printf(&path, "%.*s%s%s", (int)length, folders, length ? "/" : "", argv[0]);
		if (path.failed)
			return ENOMEM;

		int code = exec_file_or_script(pmu, path.bytes, argv);

		if (code == EACCES)
			verdict = code;
		else if (code != ENOENT && code != ENOTDIR)
			return code;
		folders += length;
	} while (*folders++);
	return verdict;
}

int soft_pmu_exec(void *context, char *const argv[])
{
	struct soft_pmu *pmu = context;
	int persona = personality(0xffffffff);

	/* Where a seccomp filter refuses this, the translator fixes the layout by itself. */
	if (!pmu->view.shared->settings.aslr && persona >= 0)
		personality((unsigned)persona | ADDR_NO_RANDOMIZE);
	if (!argv[0][0])
		return ENOENT;
	return strchr(argv[0], '/') ? exec_file_or_script(pmu, argv[0], argv)
				    : search_path(pmu, argv);
}
