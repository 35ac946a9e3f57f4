/* story SCENE [ARGUMENT]: code whose branches are known. It is built without optimisation. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef STORY_LOADS_PLUGIN
#include <dlfcn.h>
#endif

static volatile int sink;

static void parse_header(void)
{
	for (int i = 0; i < 100; i++)
		sink += i; /* the loop's body */
}

static int leaf(int value)
{
	return value & 1 ? value * 3 + 1 : value / 2;
}

static int choose(int value)
{
	/* Dense enough for a jump table. */
	switch (value % 6) {
	case 0:
		return leaf(value);
	case 1:
		return 11;
	case 2:
		return 7;
	case 3:
		return sink;
	case 4:
		return value;
	default:
		return 0;
	}
}

/* Every kind of branch, in an order that hardly repeats. */
static void wander(void)
{
	int (*volatile step)(int) = leaf;

	for (int value = 27; value != 1; value = step(value))
		sink += choose(value);
}

static void count_down(int depth)
{
	if (depth)
		count_down(depth - 1);
}

static void *run_thread(void *argument)
{
	parse_header();
	return argument;
}

static int run_tasks(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_thread, NULL) || pthread_join(thread, NULL))
		return 1;
	if (!fork()) {
		parse_header();
		_exit(0);
	}
	return wait(NULL) < 0;
}

static void call_pointer(uintptr_t address)
{
	((void (*)(void))address)();
}

static void leave(int signal)
{
	_exit(signal);
}

static int wander_for_a_minute(void)
{
	if (write(STDOUT_FILENO, "\n", 1) != 1)
		return 1;
	for (int i = 0; i < 6000; i++) {
		wander();
		usleep(10000);
	}
	return 0;
}

static int load_plugin(const char *path)
{
#ifdef STORY_LOADS_PLUGIN
	void *plugin = dlopen(path, RTLD_NOW);

	return plugin ? ((int (*)(int))dlsym(plugin, "plugin_work"))(5) : 1;
#else
	return path != NULL;
#endif
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	if (!strcmp(scene, "handled"))
		signal(SIGSEGV, leave);
	if (!strcmp(scene, "pointer") || !strcmp(scene, "handled"))
		call_pointer(strtoul(argv[2], NULL, 0));
	if (!strcmp(scene, "abort"))
		abort();
	if (!strcmp(scene, "tasks"))
		return run_tasks();
	if (!strcmp(scene, "linger"))
		return wander_for_a_minute();
	if (!strcmp(scene, "plugin"))
		return load_plugin(argv[2]);
	if (!strcmp(scene, "strverscmp"))
		return strverscmp(argv[0], scene) == 0 || !strpbrk(argv[0], scene);
	for (int i = 0; i < 3; i++)
		parse_header();
	wander();
	count_down(4);
	return 3;
}
