#include "symbol/file/startup_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "symbol/file/elf_file.h"

static const char *loader_of(const struct elf_file *file)
{
	const Elf_Data *data = elf_getdata(elf_file_section(file, ".interp"), NULL);

	return data && data->d_buf && memchr(data->d_buf, 0, data->d_size) ? data->d_buf : NULL;
}

/* Returns 0 or an errno. */
static int spawn_lister(const char *loader, const char *program, int output, pid_t *child)
{
	char *const argv[] = { (char *)loader, "--list", (char *)program, NULL };
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);

	if (code)
		return code;
	code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ?:
	       posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) ?:
	       posix_spawn(child, loader, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

/* A line is "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)". */
static void add_listed(FILE *listing, struct text *paths)
{
	AUTO_FREE char *line = NULL;
	char real[PATH_MAX];

	for (size_t size = 0; getline(&line, &size, listing) > 0;) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
		char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t ");

		if (!address || address <= path)
			continue;
		address[-1] = '\0';
		if (strchr(path, '/') && realpath(path, real))
			text_append(paths, real, strlen(real) + 1);
	}
}

/* Only the loader knows all of its search rules. */
static struct tally_error *add_libraries(const char *loader, const char *program,
					 struct text *paths)
{
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return error_system(errno, "cannot create a pipe");

	int code = spawn_lister(loader, program, ends[1], &child);
	FILE *listing = fdopen(ends[0], "r");
	bool has_memory = listing;

	close(ends[1]);
	if (listing) {
		add_listed(listing, paths);
		fclose(listing);
	} else {
		close(ends[0]);
	}
	/* If the loader cannot run, neither can the program, and starting that will say why. */
	if (!code)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return has_memory ? NULL : error_no_memory();
}

struct tally_error *startup_files(const char *program, struct text *paths)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	char path[PATH_MAX];

	if (!realpath(program, path))
		return NULL;
	text_append(paths, path, strlen(path) + 1);

	const char *loader = elf_file_open(&file, path) ? loader_of(&file) : NULL;

	if (loader)
		TRY(add_libraries(loader, path, paths));
	return text_check(paths);
}
