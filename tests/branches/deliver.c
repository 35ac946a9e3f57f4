/*
 * deliver TRIGGER SCOPE: loads and attaches the snapshot program, with no event to run the branch
 * record, then starts a child and prints a line for each snapshot that arrives. TRIGGER is "entry",
 * "return", "crash", or a kernel function with an optional %return. SCOPE is "child" or "all".
 */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "kernel/bpf/snapshotter.h"
#include "launch/workload.h"
#include "symbol/functions/function_search.h"

enum {
	TAG = 7
};

static volatile int calls;

__attribute__((noinline)) static void probed_function(void)
{
	calls++;
}

static void ignore(int signal)
{
	(void)signal;
}

/* Three calls of each function, two more of the kernel's in a grandchild, and two signals. */
static int act_as_child(void)
{
	for (int i = 0; i < 3; i++) {
		probed_function();
		getpriority(PRIO_PROCESS, 0);
	}
	if (!fork()) {
		getpriority(PRIO_PROCESS, 0);
		getpriority(PRIO_PROCESS, 0);
		_exit(0);
	}
	wait(NULL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(SIGQUIT, ignore);
	raise(SIGQUIT);
	signal(SIGSYS, SIG_DFL);
	return raise(SIGSYS);
}

static struct tally_error *print_snapshot(void *child, const struct perf_event_header *header)
{
	struct hardware_snapshot snapshot;
	struct record record;

	if (!record_decode(snapshotter_attr(), cursor_over(header, header->size, false), &record))
		return error_input("a record is malformed");
	if (record.type != PERF_RECORD_SAMPLE)
		return NULL;

	AUTO_ERROR struct tally_error *error =
		hardware_snapshot_decode(record.sample.raw, &snapshot);

	printf("%s tag=%u signal=%d errno=%d\n", record.tid == *(pid_t *)child ? "child" : "other",
	       snapshot.tag, snapshot.signal, error ? tally_error_errno(error) : 0);
	if (snapshot.is_unchanged && getenv("SHOW_UNCHANGED"))
		puts("unchanged");
	return NULL;
}

static struct tally_error *find_own_function(uint64_t *offset)
{
	AUTO_SYMBOLIZER struct symbolizer *symbolizer = NULL;
	struct function_search search = { "probed_function" };
	AUTO_ARRAY symbol_list matches = { 0 };
	struct image *image;

	TRY(symbolizer_open(NULL, &symbolizer));
	TRY(symbolizer_file(symbolizer, "/proc/self/exe", NULL, &image));
	TRY(function_search_in(&search, image, &matches));
	if (!matches.count)
		return function_search_failure(&search, "this program");
	*offset = matches.items[0]->start;
	return NULL;
}

static struct tally_error *attach(struct snapshotter *snapshotter, char *name)
{
	struct snapshot_trigger trigger = { .at_return = strstr(name, "return"), .tag = TAG };

	if (!strcmp(name, "crash"))
		return snapshotter_watch_crashes(snapshotter);
	if (strcmp(name, "entry") && strcmp(name, "return")) {
		trigger.kernel_function = strsep(&name, "%");
	} else {
		trigger.path = "/proc/self/exe";
		TRY(find_own_function(&trigger.offset));
	}
	return snapshotter_add_trigger(snapshotter, &trigger);
}

static struct tally_error *watch_child(char **argv)
{
	char *child_argv[] = { argv[0], NULL };
	CLEANUP(workload_destroy) struct workload workload = { 0 };
	AUTO_SNAPSHOTTER struct snapshotter *snapshotter = NULL;

	TRY(workload_fork(&workload, &(struct workload_options){ .argv = child_argv }));

	pid_t child = workload.pid;

	TRY(snapshotter_open(strcmp(argv[2], "all") ? child : 0, &snapshotter));
	TRY(attach(snapshotter, argv[1]));
	/* Neither of these calls may fire. */
	probed_function();
	getpriority(PRIO_PROCESS, 0);
	TRY(workload_start(&workload));
	workload_reap(&workload, true);
	TRY(snapshotter_drain(snapshotter, 0, print_snapshot, &child));

	AUTO_ERROR struct tally_error *verdict = snapshotter_check(snapshotter);

	printf("check errno=%d\n", verdict ? tally_error_errno(verdict) : 0);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return act_as_child();

	AUTO_ERROR struct tally_error *error = watch_child(argv);

	if (error)
		fprintf(stderr, "%s\n%s\n", tally_error_message(error),
			tally_error_remedy(error) ?: "");
	return error != NULL;
}
