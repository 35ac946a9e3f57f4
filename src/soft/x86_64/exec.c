/* execve() by the program: a new translator takes over, and the thread's counts carry on. */
#include <fcntl.h>

#include "soft/x86_64/counters.h"
#include "soft/x86_64/sampler.h"
#include "soft/x86_64/signals.h"
#include "soft/x86_64/syscalls.h"

enum {
	NAME_LIMIT = PATH_MAX + 32
};

static bool strings_are_readable(char *const *strings)
{
	const char *string;

	for (; strings; strings++) {
		if (!guest_copy(&string, strings, sizeof(string)))
			return false;
		if (!string)
			break;
		if (guest_string_length(string) < 0)
			return false;
	}
	return true;
}

/* The kernel's name for a program that is found through a descriptor. */
static const char *name_of(const struct launch *launch, char name[NAME_LIMIT])
{
	if (launch->folder == AT_FDCWD || launch->path[0] == '/')
		return launch->path;

	char *end = path_with_number(name, "/dev/fd/", (unsigned)launch->folder);

	if (launch->path[0]) {
		*end++ = '/';
		memcpy(end, launch->path, strlen(launch->path) + 1);
	}
	return name;
}

static uint64_t ignored_faults(const struct thread *thread)
{
	uint64_t ignored = 0;

	for (int number = 1; number <= SIGNAL_COUNT; number++)
		if (thread->view->actions[number].handler == HANDLER_IGNORE)
			ignored |= SIGNAL_BIT(number);
	return ignored & FAULT_SIGNALS;
}

/* A signal that was caught and not delivered would be lost, and leave all others blocked. */
static long execute(long number, const long args[5])
{
	long result = guest_syscall(
		&(struct call){ { args[0], args[1], args[2], args[3], args[4] }, number });

	return result == SYSCALL_NOT_STARTED || result == SYSCALL_RESTARTED ? LAUNCH_DECLINED
									    : result;
}

/* The new program inherits the mask and what is ignored, so those are made real first. */
static long replace_program(struct thread *thread, struct launch *launch, uint64_t mask)
{
	struct handoff handoff = { .cookie = process.settings.cookie,
				   .session_id = process.session_id,
				   .thread = counters_record_number(thread) };
	uint64_t ignored = ignored_faults(thread);

	memcpy(handoff.limits, thread->view->limits, sizeof(handoff.limits));
	translator_lock();
	sampler_finish(thread);
	translator_unlock();
	counters_stop(thread);

	/* After a vfork this stays in the parent's memory, and thread_clear() frees it. */
	thread->exec_scratch_size = launch_scratch_size(launch);
	thread->exec_scratch = memory_reserve(thread->exec_scratch_size);
	signals_hand_over(thread, ignored);
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));

	long result = -launch_exec(launch, process.view.shared, handoff, thread->exec_scratch);

	signals_take_back(thread, ignored);
	memory_release(TAKE(thread->exec_scratch), thread->exec_scratch_size);
	sampler_clear(thread);
	counters_start(thread, handoff.thread);
	signals_set_mask(thread, mask);
	return result == LAUNCH_DECLINED ? SYSCALL_NOT_STARTED : result;
}

long emulate_exec(struct thread *thread, const struct call *call)
{
	bool relative = call->number == SYS_execveat;
	const long *args = call->args + relative;
	struct launch launch = { .folder = relative ? (int)call->args[0] : AT_FDCWD,
				 .path = (const char *)args[0],
				 .argv = (char *const *)args[1],
				 .envp = (char *const *)args[2],
				 .flags = relative ? (int)args[3] : 0,
				 .helper = process.helper,
				 .execute = execute };
	long length = guest_string_length(launch.path);
	char name[NAME_LIMIT], exe[PATH_MAX];

	if (length < 0)
		return -EFAULT;
	if (length >= PATH_MAX)
		return -ENAMETOOLONG;
	launch.name = name_of(&launch, name);
	if (proc_find_exe(launch.folder, launch.path, EXE_TO_OPEN, exe))
		launch.path = exe;

	long result = -launch_inspect(&launch);

	if (result)
		return result;
	if (!strings_are_readable(launch.argv) || !strings_are_readable(launch.envp))
		result = -EFAULT;
	else if (!signals_block(thread, ALL_BUT_FAULTS))
		result = SYSCALL_NOT_STARTED;
	else
		return replace_program(thread, &launch,
				       thread->signals.mask | thread->signals.blocked_faults);
	if (launch.fd >= 0)
		kernel_call(SYS_close, launch.fd);
	return result;
}
