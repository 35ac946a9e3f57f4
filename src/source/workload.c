#include "source/workload.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

int workload_exec(const struct workload_options *options, char *const argv[])
{
	if (options->exec)
		return options->exec(options->context, argv);
	execvp(argv[0], argv);
	return errno;
}

_Noreturn static void run_child(int socket, const struct workload_options *options)
{
	char go;

	/* The socket closes unwritten when the parent gives up or dies. */
	if (TEMP_FAILURE_RETRY(recv(socket, &go, 1, 0)) != 1)
		_exit(EXIT_CANNOT_RUN);

	int code = workload_exec(options, options->argv);

	send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct tally_error *workload_fork(struct workload *workload, const struct workload_options *options)
{
	int ends[2];

	*workload = (struct workload){ .socket = -1 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot start '%s'", options->argv[0]);

	pid_t pid = fork();
	int code = errno;

	if (!pid) {
		close(ends[0]);
		run_child(ends[1], options);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_system(code, "cannot start '%s'", options->argv[0]);
	}
	workload->pid = pid;
	workload->socket = ends[0];
	return NULL;
}

struct tally_error *workload_release(struct workload *workload)
{
	if (send(workload->socket, "", 1, MSG_NOSIGNAL) != 1)
		return error_system(errno, "the command ended before it could start");
	return NULL;
}

struct tally_error *workload_exec_error(struct workload *workload, const char *name)
{
	int code;
	ssize_t got = TEMP_FAILURE_RETRY(recv(workload->socket, &code, sizeof(code), 0));

	close_fd(&workload->socket);
	if (got != sizeof(code))
		return NULL;
	return error_with_remedy(error_system(code, "cannot run '%s'", name),
				 code == ENOENT ? "check the spelling, and PATH"
						: "check that it is an executable file");
}

struct tally_error *workload_await_exec(struct workload *workload, const char *name)
{
	struct tally_error *error = workload_exec_error(workload, name);

	if (error)
		workload_reap(workload, true);
	return error;
}

bool workload_reap(struct workload *workload, bool block)
{
	if (!workload->pid)
		return true;

	int status;
	long reaped = TEMP_FAILURE_RETRY(
		wait4(workload->pid, &status, block ? 0 : WNOHANG, &workload->usage));

	if (!reaped)
		return false;
	if (reaped > 0)
		workload->wait_status = status;
	workload->pid = 0;
	close_fd(&workload->socket);
	return true;
}

int workload_exit_status(const struct workload *workload)
{
	int status = workload->wait_status;

	return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void workload_destroy(struct workload *workload)
{
	if (workload->pid)
		kill(workload->pid, SIGKILL);
	workload_reap(workload, true);
}
