/* tally-soft: loads a program into its own process and runs it under translation. */
#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "soft/x86_64/cache.h"
#include "soft/x86_64/code_map.h"
#include "soft/x86_64/counters.h"
#include "soft/x86_64/decoder.h"
#include "soft/x86_64/layout.h"
#include "soft/x86_64/loader.h"
#include "soft/x86_64/report.h"
#include "soft/x86_64/signals.h"
#include "soft/x86_64/syscalls.h"
#include "soft/x86_64/vdso.h"
#include "soft/x86_64/vector_state.h"

enum {
	INITIAL_FLAGS = 0x202,
	OWN_IMAGE_BYTES = 8 << 20, /* with libraries, and room for a few threads */
};

static struct program program;
static struct handoff handoff;

/* The environment is the handoff, the program's name, and then its own, in disguise. */
static bool read_handoff(char **argv, char **envp)
{
	if (!envp[0] || !handoff_parse(envp[0], &handoff) || !envp[1])
		return false;
	for (program.envp = ++envp; *envp; envp++)
		++*envp;
	program.name = *program.envp++;
	program.argv = argv;
	program.auxv = (const void *)(envp + 1);
	return true;
}

_Noreturn static void run_natively(void)
{
	struct thread *thread = thread_list;

	if (thread && thread->view) {
		signals_hand_over(thread, FAULT_SIGNALS);
		kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, &thread->signals.blocked_faults, NULL,
			    sizeof(uint64_t));
		counters_stop(thread);
	}
	if (process.view.shared)
		process.view.shared->obstacles[OBSTACLE_RESOURCES]++;
	kernel_call(SYS_fcntl, handoff.fd, F_SETFD, FD_CLOEXEC);
	kernel_call(SYS_execveat, handoff.fd, "", program.argv, program.envp, AT_EMPTY_PATH);
	translator_abort("cannot run the program, translated or not");
}

_Noreturn static void start_program(struct thread *thread)
{
	thread->registers[RSP] = stack_build(&program);
	if (!thread->registers[RSP])
		run_natively();
	kernel_call(SYS_close, handoff.fd);
	thread->pc = program.interpreter.entry ?: program.main.entry;
	thread->flags = INITIAL_FLAGS;
	kernel_call(SYS_arch_prctl, ARCH_SET_FS, 0);
	vector_state_reset();
	restart_dispatcher();
}

static void join_session(void)
{
	struct session *shared = session_attach(handoff.session_id, handoff.cookie);

	/* tally has ended since the exec began, or is of another build. */
	if (!shared)
		run_natively();
	process.view = session_view(shared, shared->settings.sizes);
	process.settings = shared->settings;

	process.session_id = handoff.session_id;
	process.other_bytes = session_size(process.view.sizes) + OWN_IMAGE_BYTES;
}

/* The translator's own path is the last thing on its stack. */
static void note_own_start(void)
{
	const char *path = (const char *)getauxval(AT_EXECFN);
	size_t length = strlen(path);

	memcpy(process.helper, path, MIN(length, sizeof(process.helper) - 1));
	program.own_stack_top = page_up((uint64_t)path + length);
	program.own_random = (const void *)getauxval(AT_RANDOM);
}

int main(int argc, char **argv, char **envp)
{
	bool has_fsgsbase = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
	uint64_t vdso = getauxval(AT_SYSINFO_EHDR);

	if (!argc || !read_handoff(argv, envp))
		translator_abort(
			"this program is a part of tally; try `tally stat --soft -- COMMAND`");
	note_own_start();
	join_session();
	layout_start(getauxval(AT_BASE));

	struct thread *thread = thread_create();

	if (!thread || !decoder_start(has_fsgsbase) || !cache_start(handoff.limits) ||
	    !code_map_start())
		run_natively();
	kernel_call(SYS_prctl, PR_SET_NAME, path_last_part(program.name));
	thread_adopt(thread);
	counters_start(thread, handoff.thread);
	report_own_name(thread, true);
	signals_start(thread);
	memcpy(thread->view->limits, handoff.limits, sizeof(handoff.limits));
	proc_remember_exe(handoff.fd);
	if (!load_program(handoff.fd, &program) || !cache_place_entries())
		run_natively();
	vdso_start(vdso);
	call_on_stack(thread, start_program);
}
