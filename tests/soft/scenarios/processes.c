/* Every way to make a process, and to replace one. */
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "scenario.h"

static volatile int cell;

static void set_cell(void)
{
	cell = 1;
}

COUNTED_SCENARIO(fork_copies_memory)
{
	CHECK(!status_in_child(set_cell) && !cell);
}

SCENARIO(hundreds_of_children)
{
	for (int i = 0; i < 400; i++)
		CHECK(!status_in_child(set_cell));
}

static int set_cell_and_exit(void *status)
{
	set_cell();
	return (int)(intptr_t)status;
}

static pid_t clone_with(int flags, int (*function)(void *))
{
	return clone(function, map_pages(16, RW) + 16 * PAGE, flags, (void *)6);
}

COUNTED_SCENARIO(clone_runs_on_the_stack_it_is_given)
{
	CHECK(wait_for(clone_with(SIGCHLD, set_cell_and_exit)) == 6 && !cell);
	CHECK(wait_for(clone_with(CLONE_VM, set_cell_and_exit)) == 6 && cell);
	cell = 0;

	pid_t child = clone_with(CLONE_VM | CLONE_VFORK | SIGCHLD, set_cell_and_exit);

	CHECK(cell && wait_for(child) == 6);
	CHECK_FAILS(clone_with(CLONE_THREAD, set_cell_and_exit), EINVAL);
}

static int ignore_usr1(void *unused)
{
	(void)unused;
	return signal(SIGUSR1, SIG_IGN) == SIG_ERR;
}

COUNTED_SCENARIO(shared_memory_does_not_share_signal_actions)
{
	CHECK(!wait_for(clone_with(CLONE_VM | CLONE_VFORK | SIGCHLD, ignore_usr1)));
	CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
	CHECK(!wait_for(clone_with(CLONE_VM | CLONE_SIGHAND | SIGCHLD, ignore_usr1)));
	CHECK(signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}

SCENARIO(spawn_reports_a_failed_exec)
{
	char *arguments[] = { "sh", "-c", "exit 9", NULL };
	pid_t child;

	for (int i = 0; i < 20; i++) {
		CHECK_EQUAL(posix_spawn(&child, "/missing", NULL, NULL, arguments, environ),
			    ENOENT);
		CHECK(!posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ));
		CHECK_EQUAL(wait_for(child), 9);
	}
}

/* A copy of /bin/true whose dynamic loader does not exist. */
static void write_orphaned_program(const char *path)
{
	static char bytes[1 << 20];
	ssize_t size = read(open("/bin/true", O_RDONLY), bytes, sizeof(bytes));
	char *loader = size > 0 ? memmem(bytes, size, "/ld-linux", 9) : NULL;
	int fd = open(path, O_WRONLY | O_CREAT, 0755);

	CHECK(loader && fd >= 0);
	loader[1] = 'X';
	CHECK(write(fd, bytes, size) == size && !close(fd));
}

SCENARIO(failed_exec_returns_the_kernels_error)
{
	char *huge = memset(map_pages(64, RW), 'x', 60 * PAGE);

	write_file("data", "#!/bin/sh\n", 0644);
	write_file("junk", "echo\n", 0755);
	write_file("empty", "", 0755);
	write_file("stub", "\177ELF\2\1\1", 0755);
	write_file("lost", "#!/missing\n", 0755);
	write_file("loop", "#!./loop\n", 0755);
	write_file("busy", "#!/bin/sh\n", 0755);
	write_orphaned_program("orphan");
	CHECK(open("busy", O_WRONLY) >= 0 && !mkfifo("fifo", 0755));
	CHECK_FAILS(execl("missing", "x", NULL), ENOENT);
	CHECK_FAILS(execl("", "x", NULL), ENOENT);
	CHECK_FAILS(execl("data/x", "x", NULL), ENOTDIR);
	CHECK_FAILS(execl("data", "x", NULL), EACCES);
	CHECK_FAILS(execl(".", "x", NULL), EACCES);
	CHECK_FAILS(execl("fifo", "x", NULL), EACCES);
	CHECK_FAILS(execl("junk", "x", NULL), ENOEXEC);
	CHECK_FAILS(execl("empty", "x", NULL), ENOEXEC);
	CHECK_FAILS(execl("stub", "x", NULL), ENOEXEC);
	CHECK_FAILS(execl("lost", "x", NULL), ENOENT);
	CHECK_FAILS(execl("loop", "x", NULL), ELOOP);
	CHECK_FAILS(execl("orphan", "x", NULL), ENOENT);
	CHECK_FAILS(execl("/bin/false", huge, NULL), E2BIG);
	CHECK_FAILS(execl("busy", "x", NULL), ETXTBSY);
}

static void run_nested_script(void)
{
	execl("./outer", "ignored", "last", NULL);
}

SCENARIO(scripts_get_their_arguments)
{
	write_file("inner", "#!  /bin/echo \t one  argument \t\n", 0755);
	write_file("outer", "#!./inner middle", 0755);
	CHECK(!status_in_child(run_nested_script));
}

AFTER_EXEC(say_how_it_started)
{
	char name[16] = "";

	CHECK(!prctl(PR_GET_NAME, name));
	printf("'%s' as '%s', with:\n", program_path, name);
	for (char **variable = environ; *variable; variable++)
		puts(*variable);
}

static char *odd_arguments[] = { "-odd name", "run", "say_how_it_started", NULL };
static char *odd_environment[] = { "no equals sign", "A=1", "A=2", "", NULL };

static void exec_by_proc(void)
{
	execve("/proc/self/exe", odd_arguments, odd_environment);
	_exit(1);
}

static void exec_without_environment(void)
{
	syscall(SYS_execve, program_path, odd_arguments, NULL);
	_exit(1);
}

SCENARIO(exec_passes_arguments_and_environment_untouched)
{
	CHECK(!status_in_child(exec_by_proc) && !status_in_child(exec_without_environment));
}

AFTER_EXEC(exit_with_21)
{
	exit(21);
}

static char *exit_arguments[] = { "x", "run", "exit_with_21", NULL };

static void exec_from_memory(void)
{
	int fd = memfd_create("copy", MFD_CLOEXEC);

	CHECK(sendfile(fd, open(program_path, O_RDONLY), NULL, 1 << 30) > 0);
	fexecve(fd, exit_arguments, environ);
}

static void exec_relative_to_a_folder(void)
{
	CHECK(!symlink(program_path, "link"));
	CHECK_FAILS(execveat(AT_FDCWD, "link", exit_arguments, environ, AT_SYMLINK_NOFOLLOW),
		    ELOOP);
	execveat(open(".", O_PATH | O_CLOEXEC), "link", exit_arguments, environ, 0);
}

SCENARIO(exec_by_descriptor)
{
	CHECK_EQUAL(status_in_child(exec_from_memory), 21);
	CHECK_EQUAL(status_in_child(exec_relative_to_a_folder), 21);
}

static void *exec_in_thread(void *unused)
{
	(void)unused;
	exec_scenario("exit_with_21");
}

static void exec_from_second_thread(void)
{
	join_thread(start_thread(exec_in_thread, NULL));
}

static void exec_as_a_daemon_would(void)
{
	CHECK(setsid() > 0 && !chdir("/") && !syscall(SYS_close_range, 3, ~0U, 0));
	for (int fd = 0; fd < 1100; fd++)
		close(fd);
	exec_scenario("exit_with_21");
}

SCENARIO(exec_from_unusual_places)
{
	CHECK_EQUAL(status_in_child(exec_from_second_thread), 21);
	CHECK_EQUAL(status_in_child(exec_as_a_daemon_would), 21);
}

SCENARIO(exec_after_dropping_root)
{
	if (geteuid())
		skip("needs root");
	CHECK(!setgid(65534) && !setuid(65534));
	if (access(program_path, X_OK))
		skip("a resource limit or sandbox is in the way: the build folder is private");
	execl("/bin/sh", "sh", "-c", "id -u", NULL);
	CHECK(false);
}

static void copy_program(void)
{
	int copy = open("copy", O_WRONLY | O_CREAT, 0755);

	CHECK(sendfile(copy, open(program_path, O_RDONLY), NULL, 1 << 30) > 0 && !close(copy));
}

static void exec_in_a_jail(void)
{
	copy_program();
	CHECK(!chroot("."));
	execv("/copy", exit_arguments);
	_exit(errno);
}

/* Only the static build finds its loader there. */
EXOTIC_SCENARIO(exec_after_chroot)
{
	if (geteuid())
		skip("needs root");
	printf("%d\n", status_in_child(exec_in_a_jail));
}

static void exec_with_few_descriptors(void)
{
	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4, 4 }));
	exec_scenario("exit_with_21");
}

static void exec_with_little_memory(void)
{
	CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){ 64 << 20, 64 << 20 }));
	exec_scenario("exit_with_21");
}

static void exec_without_files(void)
{
	CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, 0 }));
	exec_scenario("exit_with_21");
}

EXOTIC_SCENARIO(exec_under_tight_limits)
{
	CHECK_EQUAL(status_in_child(exec_with_few_descriptors), 21);
	CHECK_EQUAL(status_in_child(exec_with_little_memory), 21);
	CHECK_EQUAL(status_in_child(exec_without_files), 21);
}

static void fork_with_little_memory(void)
{
	CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){ 256 << 20, 256 << 20 }));
	CHECK(!status_in_child(set_cell) && malloc(64 << 20) && !malloc(512 << 20));
}

EXOTIC_SCENARIO(limit_on_address_space_is_the_programs_own)
{
	CHECK(!status_in_child(fork_with_little_memory));
}

AFTER_EXEC(delete_itself_and_exec)
{
	char target[4096] = "";

	CHECK(!unlink("copy") && readlink("/proc/self/exe", target, sizeof(target) - 1) > 0);
	puts(basename(target));
	fflush(stdout);
	execv("/proc/self/exe", exit_arguments);
	CHECK(false);
}

static void run_a_copy(void)
{
	copy_program();
	execl("./copy", "copy", "run", "delete_itself_and_exec", NULL);
}

SCENARIO(deleted_program_runs_itself_again)
{
	if (geteuid())
		skip("needs root: the software PMU finds a deleted program for no one else");
	CHECK_EQUAL(status_in_child(run_a_copy), 21);
}
