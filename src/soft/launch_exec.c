/* Compiled into both tally and the translator, so it calls the kernel directly. */
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "soft/kernel_call.h"
#include "soft/launch.h"

enum {
	LEAST_ROOM = 16 << 20, /* for the translator to get as far as the session */
	PREFIX_LENGTH = sizeof(HANDOFF_PREFIX) - 1,
	/* Two letters a byte. A fixed length keeps the stack the same from run to run. */
	HANDOFF_LENGTH = PREFIX_LENGTH + 2 * sizeof(struct handoff),
};

static char *format_handoff(char *text, const struct handoff *handoff)
{
	const uint8_t *bytes = (const void *)handoff;

	memcpy(text, HANDOFF_PREFIX, sizeof(HANDOFF_PREFIX));
	text += PREFIX_LENGTH;
	for (size_t i = 0; i < sizeof(*handoff); i++) {
		*text++ = (char)('a' + bytes[i] / 16);
		*text++ = (char)('a' + bytes[i] % 16);
	}
	*text++ = '\0';
	return text;
}

bool handoff_parse(const char *variable, struct handoff *handoff)
{
	uint8_t *bytes = (void *)handoff;

	if (strlen(variable) != HANDOFF_LENGTH || memcmp(variable, HANDOFF_PREFIX, PREFIX_LENGTH))
		return false;
	variable += PREFIX_LENGTH;
	for (size_t i = 0; i < sizeof(*handoff); i++)
		bytes[i] = (uint8_t)((variable[2 * i] - 'a') * 16 + variable[2 * i + 1] - 'a');
	return true;
}

static size_t count_strings(char *const *strings)
{
	size_t count = 0;

	while (strings && strings[count])
		count++;
	return count;
}

static size_t argument_room(const struct launch *launch)
{
	return count_strings(launch->argv) + 2 * launch->script_count + 2;
}

static size_t environment_room(const struct launch *launch)
{
	return count_strings(launch->envp) + 3;
}

size_t launch_scratch_size(const struct launch *launch)
{
	size_t size = (argument_room(launch) + environment_room(launch)) * sizeof(char *) +
		      HANDOFF_LENGTH + 1 + strlen(launch->name) + 2;

	for (char *const *variable = launch->envp; variable && *variable; variable++)
		size += strlen(*variable) + 2;
	return size;
}

static void list_arguments(const struct launch *launch, const char **argv)
{
	size_t count = count_strings(launch->argv);

	for (size_t i = launch->script_count; i-- > 0;) {
		*argv++ = launch->scripts[i].interpreter;
		if (launch->scripts[i].argument)
			*argv++ = launch->scripts[i].argument;
	}
	if (launch->script_count)
		*argv++ = launch->name;
	for (size_t i = launch->script_count ? 1 : 0; i < count; i++)
		*argv++ = launch->argv[i];
	*argv = NULL;
}

static char *disguise(char *text, const char *string)
{
	size_t size = strlen(string) + 1;

	*text++ = HANDOFF_DISGUISE;
	memcpy(text, string, size);
	return text + size;
}

static void list_environment(const struct launch *launch, const struct handoff *handoff,
			     const char **envp)
{
	char *text = (char *)(envp + environment_room(launch));

	*envp++ = text;
	text = format_handoff(text, handoff);
	*envp++ = text;
	text = disguise(text, launch->name);
	for (char *const *variable = launch->envp; variable && *variable; variable++) {
		*envp++ = text;
		text = disguise(text, *variable);
	}
	*envp = NULL;
}

/* The segment ends when its last user execs. In another IPC namespace its id may be another's. */
static bool can_rejoin(const struct session *shared, int id)
{
	size_t size = session_size(shared->settings.sizes);
	struct shmid_ds status = { 0 };
	struct rlimit space = { 0 };

	return !shared->stream.closed && !kernel_call(SYS_shmctl, id, IPC_STAT, &status) &&
	       status.shm_segsz == size && status.shm_nattch > 1 &&
	       !kernel_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space) &&
	       space.rlim_cur > size + LEAST_ROOM;
}

static long exec_translator(const struct launch *launch, const struct handoff *handoff,
			    const char **scratch)
{
	const char **envp = scratch + argument_room(launch);

	list_arguments(launch, scratch);
	list_environment(launch, handoff, envp);
	return launch->execute(SYS_execve,
			       (long[5]){ (long)launch->helper, (long)scratch, (long)envp });
}

static long exec_natively(const struct launch *launch)
{
	const long args[] = { launch->folder,     (long)launch->path, (long)launch->argv,
			      (long)launch->envp, launch->flags,      0 };

	return launch->folder == AT_FDCWD && !launch->flags ? launch->execute(SYS_execve, args + 1)
							    : launch->execute(SYS_execveat, args);
}

int launch_exec(struct launch *launch, struct session *shared, struct handoff handoff,
		void *scratch)
{
	enum obstacle obstacle = launch->obstacle
					 ?: scratch ? OBSTACLE_CUT_OFF
						    : OBSTACLE_RESOURCES;
	long result = 0;

	/* After the exec, a translator that could not reach the session could not say so. */
	handoff.fd = launch->fd;
	if (!launch->obstacle && scratch && can_rejoin(shared, handoff.session_id))
		result = exec_translator(launch, &handoff, scratch);
	if (launch->fd >= 0)
		kernel_call(SYS_close, launch->fd);
	if (result != LAUNCH_DECLINED) {
		shared->obstacles[obstacle]++;
		result = exec_natively(launch);
		shared->obstacles[obstacle]--;
	}
	return (int)-result;
}
