/* Code that is rewritten, remapped, or mapped twice. */
#include <sched.h>
#include <stdatomic.h>
#include <sys/shm.h>
#include <sys/socket.h>

#include "scenario.h"

enum {
	ROUNDS = 5
};

/* mov $value, %eax; ret */
static void emit_return(volatile uint8_t *code, int value)
{
	code[0] = 0xb8;
	for (int i = 0; i < 4; i++)
		code[1 + i] = (uint8_t)(value >> 8 * i);
	code[5] = 0xc3;
}

static void emit_jump(uint8_t *code, const uint8_t *target)
{
	int32_t distance = (int32_t)(target - code - 5);

	code[0] = 0xe9;
	memcpy(code + 1, &distance, sizeof(distance));
}

/* Twice, since the second call takes whatever short cut the first has left. */
static int call(const void *code)
{
	int first = ((int (*)(void))code)();

	CHECK_EQUAL(((int (*)(void))code)(), first);
	return first;
}

static void rewrite_and_call(uint8_t *writable, const uint8_t *executable)
{
	for (int i = 0; i < ROUNDS; i++) {
		emit_return(writable, i);
		CHECK_EQUAL(call(executable), i);
	}
}

static int page_file(void)
{
	int fd = memfd_create("code", 0);

	CHECK(fd >= 0 && !ftruncate(fd, PAGE));
	return fd;
}

static uint8_t *map_file(void *at, int fd, int protection, int flags)
{
	void *page = mmap(at, PAGE, protection, flags, fd, 0);

	CHECK(page != MAP_FAILED);
	return page;
}

COUNTED_SCENARIO(writable_code_is_rewritten)
{
	uint8_t *code = map_pages(2, RWX);

	rewrite_and_call(code, code);
	rewrite_and_call(code + PAGE - 1, code + PAGE - 1);
}

COUNTED_SCENARIO(code_is_rewritten_between_mprotects)
{
	uint8_t *code = map_pages(2, RW);

	emit_jump(code, code + PAGE);
	CHECK(!mprotect(code, PAGE, RX));
	for (int i = 0; i < ROUNDS; i++) {
		CHECK(!mprotect(code + PAGE, PAGE, RW));
		emit_return(code + PAGE, i);
		CHECK(!mprotect(code + PAGE, 1, RX));
		CHECK_EQUAL(call(code), i);
	}
}

COUNTED_SCENARIO(jump_is_patched_to_another_target)
{
	uint8_t *code = map_pages(1, RWX);

	for (int i = 1; i <= ROUNDS; i++) {
		emit_return(code + 16 * i, i);
		emit_jump(code, code + 16 * i);
		CHECK_EQUAL(call(code), i);
	}
}

COUNTED_SCENARIO(code_is_replaced_by_another_mapping)
{
	uint8_t *code = map_pages(1, PROT_NONE), bytes[6];

	for (int i = 0; i < 2 * ROUNDS; i++) {
		int fd = page_file();

		emit_return(bytes, i);
		CHECK(write(fd, bytes, sizeof(bytes)) == sizeof(bytes));
		if (i % 2)
			CHECK(!munmap(code, PAGE));
		CHECK_EQUAL(call(map_file(code, fd, RX, MAP_PRIVATE | MAP_FIXED)), i);
	}
}

COUNTED_SCENARIO(code_is_moved_by_mremap)
{
	uint8_t *code = map_pages(1, RW);

	for (int i = 0; i < ROUNDS; i++) {
		uint8_t *other = map_pages(1, RW);

		emit_return(other, i);
		CHECK(!mprotect(other, PAGE, RX) && call(other) == i);
		CHECK(mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
		CHECK_EQUAL(call(code), i);
	}
}

COUNTED_SCENARIO(code_is_mapped_twice)
{
	int fd = page_file();
	uint8_t *executable = map_file(NULL, fd, RX, MAP_SHARED);

	rewrite_and_call(map_file(NULL, fd, RW, MAP_SHARED), executable);
}

COUNTED_SCENARIO(private_code_sees_writes_to_a_shared_mapping)
{
	int fd = page_file();
	uint8_t *executable = map_file(NULL, fd, RX, MAP_PRIVATE);

	rewrite_and_call(map_file(NULL, fd, RW, MAP_SHARED), executable);
}

COUNTED_SCENARIO(code_is_in_system_v_memory)
{
	int id = shmget(IPC_PRIVATE, PAGE, 0700);
	uint8_t *writable = shmat(id, NULL, 0), *code = shmat(id, NULL, SHM_EXEC | SHM_RDONLY);

	CHECK(!shmctl(id, IPC_RMID, NULL) && writable != MAP_FAILED);
	if (code == MAP_FAILED)
		skip("a resource limit or sandbox is in the way: shared memory is noexec");
	rewrite_and_call(writable, code);
}

COUNTED_SCENARIO(kernel_writes_the_code)
{
	int fd = page_file();
	uint8_t *shared = map_file(NULL, fd, RX, MAP_SHARED), *own = map_pages(1, RWX), bytes[6];

	for (int i = 0; i < ROUNDS; i++) {
		emit_return(bytes, i);
		CHECK(pwrite(fd, bytes, sizeof(bytes), 0) == sizeof(bytes));
		CHECK_EQUAL(call(shared), i);
		CHECK(pread(fd, own, sizeof(bytes), 0) == sizeof(bytes));
		CHECK_EQUAL(call(own), i);
	}
}

COUNTED_SCENARIO(read_only_view_sees_writes_to_its_file)
{
	int fd = page_file();
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	rewrite_and_call(map_file(NULL, fd, RW, MAP_SHARED),
			 map_file(NULL, open(path, O_RDONLY), RX, MAP_PRIVATE));
}

/* These calls cannot be tried again: the child or the datagram is gone by then. */
SCENARIO(kernel_writes_results_beside_code)
{
	uint8_t *code = map_pages(2, RWX), *second = code + PAGE;
	struct iovec buffer = { second + 64, 8 };
	int *status = (int *)(code + 64), ends[2];
	pid_t child = fork();

	if (!child)
		_exit(3);
	emit_return(code, 1);
	CHECK(call(code) && waitpid(child, status, 0) == child && WEXITSTATUS(*status) == 3);
	emit_return(second, 1);
	CHECK(!socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends));
	CHECK(call(second) && write(ends[1], "datagram", 8) == 8);
	CHECK_EQUAL(recvmsg(ends[0], &(struct msghdr){ .msg_iov = &buffer, .msg_iovlen = 1 }, 0),
		    8);
}

static pid_t *id_beside_code(void)
{
	uint8_t *code = map_pages(1, RWX);
	pid_t *id = (pid_t *)(code + 64);

	*id = -1;
	emit_return(code, 1);
	CHECK(call(code));
	return id;
}

static int clear_id_at_exit(void *id)
{
	return id && syscall(SYS_set_tid_address, id) < 0;
}

SCENARIO(kernel_writes_thread_ids_beside_code)
{
	pid_t *set = id_beside_code(), *cleared = id_beside_code(), *named_later = id_beside_code();
	uint8_t *stack = map_pages(16, RW) + 16 * (size_t)PAGE;
	int flags = CLONE_VM | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD;
	pid_t child = clone(clear_id_at_exit, stack, flags, NULL, set, NULL, cleared);

	CHECK(child > 0 && !wait_for(child));
	CHECK_EQUAL(*set, child);
	CHECK_EQUAL(*cleared, 0);
	child = clone(clear_id_at_exit, stack, CLONE_VM | SIGCHLD, named_later);
	CHECK(child > 0 && !wait_for(child));
	CHECK_EQUAL(*named_later, 0);
}

SCENARIO(writable_code_is_populated)
{
	uint8_t *code = map_pages(1, RWX);

	if (madvise(code, PAGE, MADV_POPULATE_WRITE))
		skip("needs Linux 5.14: MADV_POPULATE_WRITE");
	emit_return(code, 1);
	CHECK(call(code) && !madvise(code, PAGE, MADV_POPULATE_WRITE));
	rewrite_and_call(code, code);
}

COUNTED_SCENARIO(failed_mprotect_has_changed_the_first_pages)
{
	uint8_t *code = map_pages(2, RW);

	emit_return(code, 1);
	CHECK(!mprotect(code, PAGE, RX) && call(code) == 1 && !munmap(code + PAGE, PAGE));
	CHECK_FAILS(mprotect(code, 2 * (size_t)PAGE, RWX), ENOMEM);
	rewrite_and_call(code, code);
}

SCENARIO(code_is_written_through_proc)
{
	uint8_t *code = map_pages(1, RX), bytes[6];
	int fd = open("/proc/self/mem", O_RDWR);

	for (int i = 0; i < ROUNDS; i++) {
		emit_return(bytes, i);
		if (pwrite(fd, bytes, sizeof(bytes), (off_t)code) != sizeof(bytes))
			skip("a resource limit or sandbox is in the way: /proc/self/mem cannot "
			     "write code");
		CHECK_EQUAL(call(code), i);
	}
}

COUNTED_SCENARIO(discarded_page_goes_back_to_its_file)
{
	int fd = page_file();
	uint8_t *code = map_file(NULL, fd, RW, MAP_PRIVATE), bytes[6];

	emit_return(bytes, 1);
	CHECK(write(fd, bytes, sizeof(bytes)) == sizeof(bytes));
	emit_return(code, 2);
	CHECK(!mprotect(code, PAGE, RX) && call(code) == 2);
	CHECK(!madvise(code, PAGE, MADV_DONTNEED));
	CHECK_EQUAL(call(code), 1);
}

COUNTED_SCENARIO(code_cannot_be_read)
{
	uint8_t *code = map_pages(1, RW);

	emit_return(code, 9);
	CHECK(!mprotect(code, PAGE, PROT_EXEC));
	CHECK_EQUAL(call(code), 9);
}

COUNTED_SCENARIO(code_is_on_the_stack_and_the_heap)
{
	uint8_t stack[2 * PAGE], *heap = sbrk(2 * PAGE);
	uint8_t *places[] = { stack + PAGE - (uintptr_t)stack % PAGE,
			      heap + PAGE - (uintptr_t)heap % PAGE };

	for (int i = 0; i < 2; i++) {
		CHECK(!mprotect(places[i], PAGE, RWX));
		rewrite_and_call(places[i], places[i]);
	}
}

extern uint8_t patchable[];
__asm__(".text\n .balign 4096\n patchable: mov $-1, %eax\n ret\n .balign 4096\n");

COUNTED_SCENARIO(program_patches_its_own_text)
{
	CHECK_EQUAL(call(patchable), -1);
	CHECK(!mprotect(patchable, PAGE, RWX));
	rewrite_and_call(patchable, patchable);
}

static uint8_t *revoked;

static void call_revoked(void)
{
	call(revoked);
}

SCENARIO(code_stops_being_executable)
{
	revoked = map_pages(1, RWX);
	emit_return(revoked, 1);
	call(revoked);
	CHECK(!mprotect(revoked, PAGE, RW));
	CHECK_EQUAL(status_in_child(call_revoked), 128 + SIGSEGV);
	CHECK(!mprotect(revoked, PAGE, RX) && call(revoked) && !munmap(revoked, PAGE));
	CHECK_EQUAL(status_in_child(call_revoked), 128 + SIGSEGV);
}

SCENARIO(another_process_rewrites_the_code)
{
	uint8_t *code = map_file(NULL, -1, RWX, MAP_SHARED | MAP_ANONYMOUS);

	for (int i = 0; i < ROUNDS; i++) {
		pid_t child = fork();

		if (!child) {
			emit_return(code, i);
			_exit(0);
		}
		CHECK(!wait_for(child) && call(code) == i);
	}
}

static void *run_code(void *code)
{
	return (void *)(intptr_t)((int (*)(void))code)();
}

/* A JIT releases a thread from a loop by overwriting the loop's jump. */
SCENARIO(another_thread_rewrites_a_running_loop)
{
	uint8_t *code = map_pages(1, RWX);
	pthread_t thread;

	*(uint16_t *)code = 0xfeeb; /* jmp . */
	emit_return(code + 2, 4);
	thread = start_thread(run_code, code);
	usleep(20000);
	*(volatile uint16_t *)code = 0x9066; /* nop */
	CHECK_EQUAL(join_thread(thread), 4);
}

static atomic_bool finished;

static void *keep_busy(void *unused)
{
	char text[32];

	for (int i = 0; !finished; i++)
		CHECK(snprintf(text, sizeof(text), "%d", i) > 0 && atoi(text) == i);
	return unused;
}

SCENARIO(code_changes_while_other_threads_run)
{
	pthread_t threads[] = { start_thread(keep_busy, NULL), start_thread(keep_busy, NULL) };

	for (int i = 0; i < 200; i++) {
		uint8_t *code = map_pages(1, RW);

		emit_return(code, i);
		CHECK(!mprotect(code, PAGE, RX) && call(code) == i && !munmap(code, PAGE));
	}
	finished = true;
	join_thread(threads[0]);
	join_thread(threads[1]);
}

/* A flush for each write would take hours. */
SCENARIO(data_shares_a_page_with_code)
{
	static const uint8_t increment[] = { 0xff, 0x05, 0xfa, 0, 0, 0, 0xc3 }; /* incl code+256 */
	uint8_t *code = map_pages(1, RWX);

	memcpy(code, increment, sizeof(increment));
	for (int i = 0; i < 300000; i++)
		((void (*)(void))code)();
	CHECK_EQUAL(*(int *)(code + 256), 300000);
}
