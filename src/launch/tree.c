#include "launch/tree.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "launch/signals.h"
#include "target/tasks.h"

static void add_usage(struct rusage *total, const struct rusage *part)
{
	timeradd(&total->ru_utime, &part->ru_utime, &total->ru_utime);
	timeradd(&total->ru_stime, &part->ru_stime, &total->ru_stime);
	total->ru_maxrss = MAX(total->ru_maxrss, part->ru_maxrss);
}

static void account(struct tree *tree, pid_t pid, int status, const struct rusage *usage)
{
	struct tree_state *state = &tree->state;
	bool is_command = pid == state->command && !state->command_ended;

	/* A tracer also hears of the children of others, whose time those add to their own. */
	if (is_command || !tree->observer)
		add_usage(&state->usage, usage);
	state->last_end_ns = monotonic_ns();
	if (is_command) {
		state->wait_status = status;
		state->command_ended = true;
	}
}

/* Beside a keeper, the children are orphans of earlier commands, and say nothing of this one. */
static void reap_children(struct tree *tree)
{
	struct rusage usage;
	int status;
	pid_t pid;

	while ((pid = wait4(-1, &status, __WALL | WNOHANG, &usage)) > 0) {
		if (tree->observer)
			tree->observer(tree->context, pid, status);
		if (!tree->has_keeper && !WIFSTOPPED(status))
			account(tree, pid, status, &usage);
	}
	if (pid < 0 && !tree->has_keeper)
		tree->state.all_ended = tree->state.command_ended = true;
}

static void report(int socket, const struct tree_state *state)
{
	send(socket, state, sizeof(*state), MSG_NOSIGNAL);
}

/* The keeper's life. What the command sends to its parent is meant for the caller. */
_Noreturn static void keep(struct tree *tree, int socket, pid_t caller)
{
	const struct tree_state *state = &tree->state;
	bool has_told = false;
	sigset_t all;

	/* A copy of one of the caller's descriptors would keep a pipe open, or a lock held. */
	socket = dup2(socket, 0);
	closefrom(1);
	report(socket, state);
	sigfillset(&all);
	prctl(PR_SET_PDEATHSIG, SIGCHLD, 0, 0, 0); /* only to wake up and look */
	while (!state->all_ended && getppid() == caller) {
		siginfo_t info;

		if (sigwaitinfo(&all, &info) > 0 && info.si_code == SI_USER &&
		    info.si_pid == state->command && getppid() == caller)
			kill(caller, info.si_signo);
		reap_children(tree);
		if (state->all_ended || (state->command_ended && !has_told))
			report(socket, state);
		has_told = state->command_ended;
	}
	_exit(0);
}

/* Sanitizers, valgrind and whatever else is preloaded may know only fork(). */
static bool can_share_memory(void)
{
#ifdef __SANITIZE_ADDRESS__
	return false;
#else
	return !getenv("LD_PRELOAD");
#endif
}

/* One stack is enough, since a caller that is the root has one tree at a time. */
static pid_t clone_in_place(const struct tree_child *child)
{
	static _Alignas(16) char stack[64 << 10];

	return clone(child->run, stack + sizeof(stack), CLONE_VM | SIGCHLD, child->argument);
}

/* Where an emulator or a filter refuses this, orphans pass unseen, but the command can run. */
static void become_root(struct tree *tree)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
	tree->root = getpid();
}

static int fork_as_root(struct tree *tree, const struct tree_child *child)
{
	become_root(tree);

	pid_t pid = child->may_share_memory && can_share_memory() ? clone_in_place(child) : -1;

	if (pid < 0)
		pid = fork();
	if (!pid)
		_exit(child->run(child->argument));
	tree->state.command = pid;
	return pid < 0 ? errno : 0;
}

/* A failure is reported as a negative errno for the command's id. */
_Noreturn static void become_keeper(int socket, pid_t caller, const struct tree_child *child)
{
	struct sigaction callers;
	struct tree tree = { 0 };

	/* With SIGCHLD ignored, the kernel would throw the wait status away. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &callers);
	become_root(&tree);
	tree.state.command = fork();
	if (tree.state.command > 0)
		keep(&tree, socket, caller);
	if (tree.state.command < 0) {
		report(socket, &(struct tree_state){ .command = -errno });
		_exit(0);
	}
	close(socket);
	sigaction(SIGCHLD, &callers, NULL);
	_exit(child->run(child->argument));
}

static int fork_keeper(struct tree *tree, const struct tree_child *child)
{
	pid_t caller = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return errno;

	pid_t keeper = fork();
	int code = errno;

	if (!keeper)
		become_keeper(ends[1], caller, child);
	close(ends[1]);
	if (keeper < 0) {
		close(ends[0]);
		return code;
	}
	*tree = (struct tree){ .root = keeper, .has_keeper = true, .reports = ends[0] };
	if (recv(tree->reports, &tree->state, sizeof(tree->state), 0) != sizeof(tree->state))
		return ECHILD;
	return tree->state.command < 0 ? -tree->state.command : 0;
}

/* A shell leaves children to the program that it execs, and process 1 gets everyone's orphans. */
static bool caller_can_be_root(void)
{
	siginfo_t info;

	return signals_fd() >= 0 && getpid() != 1 &&
	       waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) && errno == ECHILD;
}

int tree_fork(struct tree *tree, const struct tree_child *child)
{
	*tree = (struct tree){ 0 };
	return caller_can_be_root() ? fork_as_root(tree, child) : fork_keeper(tree, child);
}

static void read_reports(struct tree *tree)
{
	struct tree_state *state = &tree->state, news;
	ssize_t size;

	while ((size = recv(tree->reports, &news, sizeof(news), MSG_DONTWAIT)) == sizeof(news))
		*state = news;
	if (size < 0 && errno == EAGAIN)
		return;
	close_fd(&tree->reports);
	if (state->command_ended)
		return;
	/* Someone has killed the keeper. The command cannot be followed, so it shares that fate. */
	kill(state->command, SIGKILL);
	state->wait_status = SIGKILL;
	state->command_ended = true;
}

void tree_update(struct tree *tree)
{
	if (signals_fd() >= 0)
		reap_children(tree);
	if (tree->has_keeper && tree->reports >= 0)
		read_reports(tree);
}

void tree_signal(const struct tree *tree, int signal)
{
	AUTO_ARRAY task_list processes = { 0 };

	if (tree->state.all_ended || (tree->has_keeper && tree->reports < 0))
		return;
	if (!tree->state.command_ended)
		kill(tree->state.command, signal);
	error_discard(task_list_descendants(tree->root, &processes));
	array_for_each(pid, &processes)
		if (tree->state.command_ended || *pid != tree->state.command)
			kill(*pid, signal);
}

void tree_close(struct tree *tree)
{
	siginfo_t info = { 0 };

	if (tree->root && !tree->has_keeper)
		prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0);
	/* The caller may have reaped the keeper itself, and then its id is not ours to signal. */
	if (tree->has_keeper && !waitid(P_PID, (id_t)tree->root, &info, WEXITED | WNOHANG) &&
	    !info.si_pid && !kill(tree->root, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(tree->root, NULL, 0));
	if (tree->has_keeper)
		close_fd(&tree->reports);
	tree->root = 0;
	tree->has_keeper = false;
}
