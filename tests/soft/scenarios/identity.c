/*
 * What a program can learn about itself. Most of these print it, to be compared with a native run.
 */
#include <asm/prctl.h>
#include <cpuid.h>
#include <dirent.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

#include "scenario.h"

static void print_file(const char *path)
{
	FILE *file = fopen(path, "r");

	CHECK(file);
	for (int c; (c = getc(file)) != EOF;)
		putchar(c ?: '\n');
	fclose(file);
}

static void print_link(int folder, const char *path, size_t size)
{
	char target[PATH_MAX] = "";

	CHECK(readlinkat(folder, path, target, size) > 0);
	puts(target);
}

static int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	CHECK(folder);
	for (struct dirent *entry; (entry = readdir(folder));)
		count += entry->d_name[0] != '.';
	closedir(folder);
	return count;
}

SCENARIO(proc_self_exe_names_the_program)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/exe", getpid());
	print_link(AT_FDCWD, "/proc/self/exe", PATH_MAX - 1);
	print_link(AT_FDCWD, "/proc/self/exe", 5);
	print_link(AT_FDCWD, "/proc/thread-self/exe", PATH_MAX - 1);
	print_link(AT_FDCWD, path, PATH_MAX - 1);
	print_link(open("/proc/self", O_PATH), "exe", PATH_MAX - 1);
	puts(realpath("/proc/self/exe", NULL));
}

SCENARIO(proc_self_exe_opens_the_program)
{
	struct stat by_name, by_link, by_descriptor;

	CHECK(!stat(program_path, &by_name) && !stat("/proc/self/exe", &by_link));
	CHECK(!fstat(open("/proc/self/exe", O_RDONLY), &by_descriptor));
	CHECK_EQUAL(by_descriptor.st_ino, by_name.st_ino);
	CHECK_EQUAL(by_link.st_ino, by_name.st_ino);
}

SCENARIO(name_arguments_and_environment)
{
	print_file("/proc/self/comm");
	print_file("/proc/self/cmdline");
	print_file("/proc/self/environ");
	for (char **variable = environ; *variable; variable++)
		puts(*variable);
}

SCENARIO(no_descriptors_threads_or_children_are_added)
{
	printf("%d descriptors\n", count_entries("/proc/self/fd"));
	printf("%d threads\n", count_entries("/proc/self/task"));
	for (int fd = 3; fd < 2048; fd++)
		CHECK_FAILS(fcntl(fd, F_GETFD), EBADF);
	CHECK_EQUAL(dup(0), 3);
	CHECK_FAILS(waitpid(-1, NULL, WNOHANG | __WALL), ECHILD);
}

SCENARIO(every_descriptor_is_the_programs_to_use)
{
	struct rlimit limit;

	CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
	for (int fd = 3; fd < 2048 && fd < (int)limit.rlim_cur - 8; fd++)
		CHECK_EQUAL(dup2(2, fd), fd);
	exec_scenario("no_signals_are_blocked_or_ignored");
}

SCENARIO(no_signals_are_blocked_or_ignored)
{
	struct sigaction action;

	for (int number = 1; number <= SIGRTMAX; number++)
		if (!sigaction(number, NULL, &action) && (action.sa_handler || is_blocked(number)))
			printf("%d: %p, %d\n", number, action.sa_handler, is_blocked(number));
}

SCENARIO(limits_and_auxiliary_vector)
{
	static const int numbers[] = { AT_PAGESZ, AT_PHNUM,  AT_PHENT,  AT_UID,   AT_EUID,
				       AT_SECURE, AT_HWCAP2, AT_CLKTCK, AT_FLAGS, AT_MINSIGSTKSZ };
	extern const char _start[];

	print_file("/proc/self/limits");
	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
		printf("%d: %lx\n", numbers[i], getauxval(numbers[i]));
	printf("%s %s\n", (char *)getauxval(AT_EXECFN), (char *)getauxval(AT_PLATFORM));
	CHECK(getauxval(AT_RANDOM) && getauxval(AT_SYSINFO_EHDR));
	CHECK_EQUAL(getauxval(AT_ENTRY), _start);
}

/* The features decide which code glibc and OpenSSL choose. */
SCENARIO(cpuid_is_the_real_one)
{
	unsigned a, b, c, d;

	__cpuid(1, a, b, c, d);
	printf("%x %x %x\n", a, c, d);
	__cpuid_count(7, 0, a, b, c, d);
	printf("%x %x\n", b, c);
}

COUNTED_SCENARIO(heap_grows_and_shrinks)
{
	uint8_t *start = sbrk(0);

	CHECK(sbrk(256 << 20) == start);
	start[(256 << 20) - 1] = start[2 * PAGE] = 1;
	CHECK(!brk(start) && sbrk(3 * PAGE) == start);
	CHECK_EQUAL(start[2 * PAGE], 0);
	CHECK_EQUAL(syscall(SYS_brk, 1L << 47), start + 3 * PAGE);
}

/* The vDSO starts again whenever a tick of the clock falls inside a call. */
SCENARIO(clock_is_read_for_a_while)
{
	struct timespec now;
	struct timeval today;

	for (int i = 0; i < 500000; i++)
		CHECK(!clock_gettime(CLOCK_MONOTONIC, &now) && !gettimeofday(&today, NULL));
}

SCENARIO(main_stack_is_found_by_glibc)
{
	pthread_attr_t attributes;
	char *base;
	size_t size;

	CHECK(!pthread_getattr_np(pthread_self(), &attributes));
	CHECK(!pthread_attr_getstack(&attributes, (void **)&base, &size));
	CHECK((size_t)((char *)&size - base) < size && size > 1 << 20);
}

COUNTED_SCENARIO(system_call_sets_rcx_and_keeps_the_rest)
{
	long result = -1, rcx, after;

	__asm__ volatile("syscall; 1: lea 1b(%%rip), %2"
			 : "+a"(result), "=c"(rcx), "=r"(after)
			 :
			 : "r11");
	CHECK(result == -ENOSYS && rcx == after);
}

COUNTED_SCENARIO(fs_base_is_the_programs)
{
	uint64_t base, through_segment, cell = 77;
	long call = SYS_arch_prctl;

	CHECK(!syscall(SYS_arch_prctl, ARCH_GET_FS, &base) && base == pthread_self());
	__asm__ volatile("syscall; mov %%fs:0, %1; mov %4, %%rsi; mov %5, %%eax; syscall"
			 : "+a"(call), "=&r"(through_segment), "=S"(base)
			 : "D"(ARCH_SET_FS), "r"(base), "i"(SYS_arch_prctl), "2"(&cell), "m"(cell)
			 : "rcx", "r11");
	CHECK_EQUAL(through_segment, 77);
}

static void read_through_gs(void)
{
	uint64_t value;

	__asm__ volatile("mov %%gs:8, %0" : "=r"(value) : : "memory");
	CHECK_EQUAL(value, 88);
}

static uint64_t gs_area[2] = { 0, 88 };

EXOTIC_SCENARIO(gs_is_set_by_system_call)
{
	uint64_t base = 1;

	CHECK(!syscall(SYS_arch_prctl, ARCH_GET_GS, &base) && !base);
	CHECK(!syscall(SYS_arch_prctl, ARCH_SET_GS, gs_area));
	read_through_gs();
	CHECK(!status_in_child(read_through_gs));
}

static void on_signal_read_gs(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	read_through_gs();
	gs_area[0]++;
}

EXOTIC_SCENARIO(gs_is_set_by_instruction)
{
	uint64_t base;

	if (!(getauxval(AT_HWCAP2) & 2))
		skip("this CPU has no FSGSBASE");
	handle(SIGUSR1, on_signal_read_gs, 0);
	__asm__ volatile("rdgsbase %0; wrgsbase %1" : "=&r"(base) : "r"(gs_area));
	raise(SIGUSR1);
	CHECK(!base && gs_area[0] == 1);
}

EXOTIC_SCENARIO(gs_is_unset)
{
	CHECK_EQUAL(status_in_child(read_through_gs), 128 + SIGSEGV);
}

EXOTIC_SCENARIO(far_return_and_iret)
{
	__asm__ volatile("sub $128, %%rsp\n"
			 "mov %%cs, %%ecx; push %%rcx; lea 1f(%%rip), %%rax; push %%rax; lretq\n"
			 "1: mov %%rsp, %%rax; mov %%ss, %%edx; push %%rdx; push %%rax; pushf\n"
			 "push %%rcx; lea 2f(%%rip), %%rax; push %%rax; iretq\n"
			 "2: add $128, %%rsp"
			 :
			 :
			 : "rax", "rcx", "rdx", "cc");
	puts("back");
}
