/* Code that the kernel writes, supplies or locks, with no store by the program. */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "scenario.h"

enum {
	CALL_MSEAL = 462,
	SET_MDWE = 65,
	CODE_BYTES = 6,
};

static const char returns_one[] = "\xb8\1\0\0\0\xc3", returns_two[] = "\xb8\2\0\0\0\xc3";

static int call(const void *code)
{
	return ((int (*)(void))code)();
}

static uint8_t *page_that_has_run(void)
{
	uint8_t *page = map_pages(1, RWX);

	memcpy(page, returns_one, CODE_BYTES);
	CHECK_EQUAL(call(page), 1);
	return page;
}

static int file_of_new_code(void)
{
	int fd = memfd_create("code", 0);

	CHECK_EQUAL(pwrite(fd, returns_two, CODE_BYTES, 0), CODE_BYTES);
	return fd;
}

static void rewrite_often(volatile uint8_t *page)
{
	for (uint8_t value = 2; value < 6; value++) {
		page[1] = value;
		CHECK_EQUAL(call((void *)page), value);
	}
}

COUNTED_SCENARIO(sealed_code_is_rewritten)
{
	uint8_t *page = page_that_has_run();

	if (syscall(CALL_MSEAL, page, PAGE, 0))
		skip("needs Linux 6.10: mseal");
	rewrite_often(page);
}

COUNTED_SCENARIO(code_is_rewritten_after_new_code_is_forbidden)
{
	uint8_t *page = page_that_has_run();

	if (prctl(SET_MDWE, 1, 0, 0, 0))
		skip("needs Linux 6.3: PR_SET_MDWE");
	rewrite_often(page);
}

struct ring {
	int fd;
	struct io_uring_params params;
	uint8_t *queues;
	struct io_uring_sqe *entry;
};

static struct ring open_ring(void)
{
	struct ring ring = { 0 };

	ring.fd = (int)syscall(SYS_io_uring_setup, 1, &ring.params);
	if (ring.fd < 0)
		skip("a resource limit or sandbox is in the way: io_uring is refused");
	ring.queues = mmap(NULL, PAGE, RW, MAP_SHARED, ring.fd, IORING_OFF_SQ_RING);
	ring.entry = mmap(NULL, PAGE, RW, MAP_SHARED, ring.fd, IORING_OFF_SQES);
	CHECK(ring.queues != MAP_FAILED && ring.entry != MAP_FAILED);
	return ring;
}

static void submit_read(const struct ring *ring, uint8_t operation, int fd, void *to)
{
	*ring->entry = (struct io_uring_sqe){
		.opcode = operation, .fd = fd, .addr = (uintptr_t)to, .len = CODE_BYTES
	};
	*(volatile uint32_t *)(ring->queues + ring->params.sq_off.tail) = 1;
	CHECK_EQUAL(syscall(SYS_io_uring_enter, ring->fd, 1, 0, 0, NULL, 0), 1);
}

static void await_read(const struct ring *ring)
{
	const struct io_uring_cqe *done = (void *)(ring->queues + ring->params.cq_off.cqes);

	CHECK(!syscall(SYS_io_uring_enter, ring->fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	CHECK_EQUAL(done->res, CODE_BYTES);
}

COUNTED_SCENARIO(io_uring_reads_code_that_runs_meanwhile)
{
	uint8_t *page = page_that_has_run();
	struct ring ring = open_ring();
	int ends[2];

	CHECK(!pipe(ends));
	submit_read(&ring, IORING_OP_READ, ends[0], page);
	CHECK_EQUAL(call(page), 1);
	CHECK_EQUAL(write(ends[1], returns_two, CODE_BYTES), CODE_BYTES);
	await_read(&ring);
	CHECK_EQUAL(call(page), 2);
}

SCENARIO(io_uring_reads_into_a_registered_buffer_that_is_read_only)
{
	uint8_t *page = page_that_has_run();
	struct ring ring = open_ring();

	if (syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_BUFFERS,
		    &(struct iovec){ page, PAGE }, 1))
		skip("a resource limit or sandbox is in the way: io_uring is refused");
	CHECK(!mprotect(page, PAGE, RX));
	CHECK_EQUAL(call(page), 1);
	submit_read(&ring, IORING_OP_READ_FIXED, file_of_new_code(), page);
	await_read(&ring);
	CHECK_EQUAL(call(page), 2);
}

COUNTED_SCENARIO(aio_reads_code)
{
	uint8_t *page = page_that_has_run();
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PREAD,
				.aio_fildes = (uint32_t)file_of_new_code(),
				.aio_buf = (uintptr_t)page,
				.aio_nbytes = CODE_BYTES };
	aio_context_t context = 0;
	struct io_event done;

	if (syscall(SYS_io_setup, 1, &context))
		skip("a resource limit or sandbox is in the way: AIO is refused");
	CHECK_EQUAL(syscall(SYS_io_submit, context, 1, (struct iocb *[]){ &request }), 1);
	CHECK_EQUAL(syscall(SYS_io_getevents, context, 1, 1, &done, NULL), 1);
	CHECK_EQUAL(done.res, CODE_BYTES);
	CHECK_EQUAL(call(page), 2);
}

/* The first part is plain data, so a guard would make the call stop short rather than fail. */
COUNTED_SCENARIO(scattered_writes_reach_code)
{
	char data, source[] = "x\xb8\2\0\0\0\xc3";
	uint8_t *page = page_that_has_run();
	struct iovec from = { source, 1 + CODE_BYTES },
		     to[] = { { &data, 1 }, { page, CODE_BYTES } };
	ssize_t written = process_vm_writev(getpid(), &from, 1, to, 2, 0);

	if (written < 0)
		skip("a resource limit or sandbox is in the way: process_vm_writev is refused");
	CHECK_EQUAL(written, from.iov_len);
	CHECK_EQUAL(call(page), 2);
}

COUNTED_SCENARIO(mapped_file_is_opened_again_and_overwritten)
{
	int fd = open("code", O_WRONLY | O_CREAT, 0700);

	CHECK(write(fd, returns_one, CODE_BYTES) == CODE_BYTES && !close(fd));

	void *page = mmap(NULL, PAGE, RX, MAP_PRIVATE, open("code", O_RDONLY), 0);

	CHECK(page != MAP_FAILED && call(page) == 1);
	CHECK_EQUAL(write(open("code", O_WRONLY), returns_two, CODE_BYTES), CODE_BYTES);
	CHECK_EQUAL(call(page), 2);
}

static int faults, pages_supplied;
static uint8_t *lazy, *contents;

/* It runs code that is new to the translator for each message, before and after reading it. */
static void *supply(void *nothing)
{
	for (struct uffd_msg message;;) {
		usleep(20000);
		page_that_has_run();
		CHECK_EQUAL(read(faults, &message, sizeof(message)), sizeof(message));
		if (message.event == UFFD_EVENT_UNMAP)
			return nothing;

		size_t offset = (message.arg.pagefault.address - (uintptr_t)lazy) / PAGE * PAGE;
		struct uffdio_copy copy = { .dst = (uintptr_t)(lazy + offset),
					    .src = (uintptr_t)(contents + offset),
					    .len = PAGE };

		page_that_has_run();
		pages_supplied++;
		CHECK(!ioctl(faults, UFFDIO_COPY, &copy));
	}
}

/* One instruction lies across two pages, and a branch that is not taken leads to a third. */
static void run_lazy_code(int protection)
{
	static const char code[] = "\x31\xc0\x0f\x85\0\x11\0\0\xb8\2\0\0\0\xc3";
	size_t size = 3 * (size_t)PAGE, start = PAGE - 10;
	struct uffdio_api api = { .api = UFFD_API, .features = UFFD_FEATURE_EVENT_UNMAP };

	lazy = map_pages(3, protection);
	contents = map_pages(3, RW);
	memcpy(contents + start, code, sizeof(code));
	faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	if (faults < 0)
		skip("a resource limit or sandbox is in the way: userfaultfd is refused");
	CHECK(!ioctl(faults, UFFDIO_API, &api));
	CHECK(!ioctl(faults, UFFDIO_REGISTER,
		     &(struct uffdio_register){ .range = { (uintptr_t)lazy, size },
						.mode = UFFDIO_REGISTER_MODE_MISSING }));

	pthread_t supplier = start_thread(supply, NULL);

	CHECK_EQUAL(call(lazy + start), 2);
	contents[PAGE - 1] = 3;
	CHECK(!madvise(lazy, PAGE, MADV_DONTNEED));
	CHECK_EQUAL(call(lazy + start), 3);
	CHECK(!munmap(lazy, size));
	join_thread(supplier);
	CHECK_EQUAL(pages_supplied, 3);
}

SCENARIO(writable_code_is_supplied_by_another_thread)
{
	run_lazy_code(RWX);
}

SCENARIO(read_only_code_is_supplied_by_another_thread)
{
	run_lazy_code(RX);
}
