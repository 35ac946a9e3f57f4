/*
 * The kernel does not fault on a guarded page of code. It fails or stops short, when the call may
 * already have consumed a child or a message. So pages that it may write to are given up first.
 */
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "translator/core/code_watch.h"
#include "translator/linux/memory/calls.h"

enum {
	LARGEST_RESULT = 512, /* of the structures that have no length beside them */
	CALL_MSEAL = 462,
	SET_MDWE = 65,
};

static void expose_vector(uint64_t address, size_t count)
{
	struct iovec part;

	for (size_t i = 0; i < MIN(count, IOV_MAX); i++)
		if (guest_read(&part, address + i * sizeof(part), sizeof(part)))
			code_watch_give_up((uint64_t)part.iov_base, part.iov_len);
}

static void expose_messages(uint64_t address, size_t count)
{
	struct msghdr message;

	for (size_t i = 0; i < MIN(count, IOV_MAX); i++) {
		if (!guest_read(&message, address + i * sizeof(struct mmsghdr), sizeof(message)))
			return;
		code_watch_give_up((uint64_t)message.msg_name, message.msg_namelen);
		code_watch_give_up((uint64_t)message.msg_control, message.msg_controllen);
		expose_vector((uint64_t)message.msg_iov, message.msg_iovlen);
	}
}

/* A failure to store these is silent, and whoever waits for the thread then waits for ever. */
void prepare_for_new_task(const struct origin *origin)
{
	if (origin->flags & CLONE_PARENT_SETTID)
		code_watch_give_up(origin->parent_tid_at, sizeof(pid_t));
	if (origin->flags & (CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID))
		code_watch_give_up(origin->child_tid_at, sizeof(pid_t));
}

/*
 * How many leading arguments may point to results, for calls that cannot be made twice. Spare
 * argument registers often hold code addresses, so it would not do to look at all of every call's.
 */
static size_t pointer_arguments(long number)
{
	switch (number) {
	case SYS_nanosleep:
	case SYS_rt_sigtimedwait:
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
	case SYS_msgrcv:
	case SYS_recvmsg:
		return 2;
	case SYS_accept:
	case SYS_accept4:
	case SYS_ioctl:
	case SYS_setitimer:
		return 3;
	case SYS_wait4:
	case SYS_clock_nanosleep:
	case SYS_mq_timedreceive:
	case SYS_timer_settime:
	case SYS_timerfd_settime:
		return 4;
	case SYS_waitid:
	case SYS_recvmmsg:
	case SYS_getsockopt:
		return 5;
	case SYS_recvfrom:
		return 6;
	default:
		return 0;
	}
}

/* The kernel goes on writing to a registered buffer after it has been made read-only. */
static bool registers_buffers(const struct call *call)
{
	uint32_t operation = call->args[1] & INT32_MAX; /* the top bit is a flag */

	return operation == IORING_REGISTER_BUFFERS || operation == IORING_REGISTER_BUFFERS2 ||
	       operation == IORING_REGISTER_BUFFERS_UPDATE;
}

/* After these calls the kernel writes at any time, or a guard could not be lifted again. */
static void prepare_for_good(const struct call *call)
{
	switch (call->number) {
	case SYS_io_uring_register:
		code_watch_distrust(registers_buffers(call) ? DISTRUST_ANONYMOUS
							    : DISTRUST_WRITABLE);
		break;
	case SYS_io_uring_setup:
	case SYS_io_uring_enter:
	case SYS_io_submit:
		code_watch_distrust(DISTRUST_WRITABLE);
		break;
	case SYS_prctl:
		if ((int)call->args[0] == SET_MDWE && call->args[1])
			code_watch_distrust(DISTRUST_WRITABLE);
		break;
	case CALL_MSEAL:
		code_watch_distrust_range(page_down(call->args[0]),
					  page_up((uint64_t)call->args[0] + call->args[1]));
		break;
	default:
		break;
	}
}

void prepare_for_kernel_writes(const struct call *call)
{
	prepare_for_good(call);
	if (!code_watch_has_guards())
		return;
	for (size_t i = 0; i < pointer_arguments(call->number); i++)
		code_watch_give_up(call->args[i], LARGEST_RESULT);
	switch (call->number) {
	case SYS_read:
	case SYS_pread64:
	case SYS_recvfrom:
	case SYS_getdents:
	case SYS_getdents64:
	case SYS_mq_timedreceive:
		code_watch_give_up(call->args[1], call->args[2]);
		break;
	case SYS_getrandom:
		code_watch_give_up(call->args[0], call->args[1]);
		break;
	case SYS_madvise:
		if ((int)call->args[2] == MADV_POPULATE_WRITE)
			code_watch_give_up(call->args[0], call->args[1]);
		break;
	case SYS_set_tid_address:
		code_watch_give_up(call->args[0], sizeof(pid_t));
		break;
	case SYS_readv:
	case SYS_preadv:
	case SYS_preadv2:
	case SYS_process_vm_readv:
	case SYS_vmsplice:
		expose_vector(call->args[1], call->args[2]);
		break;
	case SYS_process_vm_writev:
		expose_vector(call->args[3], call->args[4]);
		break;
	case SYS_recvmsg:
	case SYS_recvmmsg:
		expose_messages(call->args[1], call->number == SYS_recvmsg ? 1 : call->args[2]);
		break;
	default:
		break;
	}
}
