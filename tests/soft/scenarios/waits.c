/* Waiting for time, for other threads and for other processes: what a repeatable run answers
 * itself. */
#include <dirent.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

#include "scenario.h"

enum {
	MS = 1000 * 1000,
	BULK = 1 << 20,
	PLAYERS = 3,
	ROUNDS = 60,
};

static int ends[2];
static char bulk[BULK];
static _Atomic int taker, signals, ball;
static _Atomic uint32_t words[2];

static int64_t time_on(clockid_t clock)
{
	struct timespec now;

	CHECK(!clock_gettime(clock, &now));
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static struct timespec soon_on(clockid_t clock)
{
	int64_t time = time_on(clock) + 2 * MS;

	return (struct timespec){ time / MS / 1000, time % (1000 * MS) };
}

#define TAKES_2_MS(statement)                                      \
	do {                                                       \
		int64_t start = time_on(CLOCK_MONOTONIC);          \
		statement;                                         \
		CHECK(time_on(CLOCK_MONOTONIC) - start >= 2 * MS); \
	} while (0)

static void note_signal(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	taker = gettid();
	signals++;
}

WAITING_SCENARIO(timeouts_run_out)
{
	struct timespec span = { 0, 2 * MS }, when;
	struct timeval left = { 0, 2000 };
	struct epoll_event event = { EPOLLIN };
	int epoll = epoll_create1(0);
	sigset_t none;
	fd_set set;

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && !sigemptyset(&none));
	CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event));
	CHECK(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 20000 },
			  sizeof(left)));
	FD_ZERO(&set);
	FD_SET(ends[0], &set);
	TAKES_2_MS(CHECK(!nanosleep(&span, NULL)));
	TAKES_2_MS(CHECK(!poll(&(struct pollfd){ ends[0], POLLIN }, 1, 2)));
	TAKES_2_MS(CHECK(!select(ends[0] + 1, &set, NULL, NULL, &left)));
	CHECK(!FD_ISSET(ends[0], &set) && !left.tv_usec);
	TAKES_2_MS(CHECK(!epoll_pwait(epoll, &event, 1, 2, &none)));
	TAKES_2_MS(CHECK_FAILS(read(ends[0], bulk, 1), EAGAIN));
	TAKES_2_MS(CHECK_FAILS(sigtimedwait(&none, NULL, &span), EAGAIN));
	TAKES_2_MS(CHECK_FAILS(syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 0, &span), ETIMEDOUT));
	TAKES_2_MS(when = soon_on(CLOCK_REALTIME);
		   CHECK(!clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &when, NULL)));
	CHECK_FAILS(nanosleep(&(struct timespec){ 0, 1000 * MS }, NULL), EINVAL);
	CHECK_FAILS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, NULL), EFAULT);
	CHECK_FAILS(clock_gettime(99, &when), EINVAL);
}

static long fibonacci(long n)
{
	return n < 2 || signals ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

WAITING_SCENARIO(timers_of_every_kind_fire)
{
	struct itimerspec setting = { { 0, MS }, { 0, 2 * MS } };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	int file = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t expiries;
	siginfo_t info;
	sigset_t set;
	timer_t timer;

	TAKES_2_MS(CHECK(!timerfd_settime(file, 0, &setting, NULL));
		   CHECK(read(file, &expiries, sizeof(expiries)) == sizeof(expiries) && expiries));
	CHECK(!usleep(5000) && read(file, &expiries, sizeof(expiries)) > 0 && expiries >= 4);
	CHECK(!close(file) && !sigemptyset(&set) && !sigaddset(&set, SIGRTMIN));
	change_mask(SIG_BLOCK, SIGRTMIN);
	event.sigev_value.sival_int = 7;
	CHECK(!timer_create(CLOCK_REALTIME, &event, &timer));
	TAKES_2_MS(CHECK(!timer_settime(timer, 0, &setting, NULL));
		   CHECK_EQUAL(sigwaitinfo(&set, &info), SIGRTMIN));
	CHECK(info.si_code == SI_TIMER && info.si_value.sival_int == 7 && !timer_delete(timer));
	CHECK(!alarm(100) && alarm(0) >= 90);
	handle(SIGPROF, note_signal, 0);
	CHECK(!setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 2000 }, NULL));
	CHECK(fibonacci(80) && time_on(CLOCK_PROCESS_CPUTIME_ID) >= MS);
}

AFTER_EXEC(wait_for_inherited_alarm)
{
	pause();
}

static void exec_with_alarm(void)
{
	start_timer(20000, 0);
	exec_scenario("wait_for_inherited_alarm");
}

WAITING_SCENARIO(alarm_outlasts_an_exec)
{
	CHECK_EQUAL(status_in_child(exec_with_alarm), 128 + SIGALRM);
}

WAITING_SCENARIO(signals_end_waits_or_restart_them)
{
	struct timespec left = { 100 };
	sigset_t none;

	CHECK(!pipe(ends) && !sigemptyset(&none));
	handle(SIGALRM, note_signal, 0);
	start_timer(2000, 2000);
	CHECK_FAILS(read(ends[0], bulk, 1), EINTR);
	CHECK_FAILS(nanosleep(&left, &left), EINTR);
	CHECK(left.tv_sec >= 90 && left.tv_sec <= 100);
	handle(SIGALRM, note_signal, SA_RESTART);
	CHECK_FAILS(poll(NULL, 0, -1), EINTR);
	if (!fork())
		_exit(usleep(10000) || write(ends[1], "x", 1) != 1);
	CHECK(read(ends[0], bulk, 1) == 1 && wait(NULL) > 0);
	change_mask(SIG_BLOCK, SIGALRM);
	CHECK_FAILS(sigsuspend(&none), EINTR);
	CHECK_FAILS(epoll_pwait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1, &none), EINTR);
	CHECK(is_blocked(SIGALRM));
}

static void *signal_the_process(void *unused)
{
	do
		usleep(2000);
	while (!ball);
	CHECK(!kill(getpid(), SIGUSR1));
	while (!signals)
		;
	return unused;
}

WAITING_SCENARIO(first_thread_takes_a_signal_to_the_process)
{
	handle(SIGUSR1, note_signal, 0);

	pthread_t signaller = start_thread(signal_the_process, NULL);

	ball = 1; /* libc blocks every signal while it starts a thread */
	join_thread(signaller);
	CHECK_EQUAL(taker, getpid());
}

/* Each waits in its own way, and none of them in the kernel. */
static void *play(void *argument)
{
	long me = (long)argument;
	volatile long waited = 0;

	for (int round = 0; round < ROUNDS; round++, ball++) {
		while (ball % PLAYERS != me) {
			if (me == 1)
				__builtin_ia32_pause();
			if (me == 2)
				waited++;
		}
	}
	return NULL;
}

WAITING_SCENARIO(spin_loops_take_turns)
{
	pthread_t others[] = { start_thread(play, (void *)1), start_thread(play, (void *)2) };

	play(0);
	join_thread(others[0]);
	join_thread(others[1]);
	CHECK_EQUAL(ball, PLAYERS * ROUNDS);
}

static void *write_bulk(void *unused)
{
	struct iovec parts[] = { { bulk, 5 }, { NULL, 0 }, { bulk + 5, BULK - 5 } };

	CHECK_EQUAL(write(ends[1], bulk, BULK), BULK);
	CHECK_EQUAL(writev(ends[1], parts, 3), BULK);
	CHECK(!close(ends[1]));
	return unused;
}

static void receive_bulk(bool at_once)
{
	static char copy[2 * BULK + 1];
	pthread_t writer = start_thread(write_bulk, NULL);
	ssize_t done = at_once ? recv(ends[0], copy, 2 * BULK, MSG_WAITALL) : 0;

	CHECK(!at_once || done == 2 * BULK);
	for (ssize_t got; (got = read(ends[0], copy + done, sizeof(copy) - done)) > 0;)
		done += got;
	CHECK(done == 2 * BULK && !memcmp(copy, bulk, BULK) && !memcmp(copy + BULK, bulk, BULK));
	CHECK(!(fcntl(ends[0], F_GETFL) & O_NONBLOCK));
	join_thread(writer);
}

WAITING_SCENARIO(large_transfers_arrive_whole)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	for (int i = 0; i < BULK; i++)
		bulk[i] = (char)(i % 251);
	CHECK(!pipe(ends));
	receive_bulk(false);
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	receive_bulk(true);
	if (bind(listener, (void *)&address, size) || listen(listener, 1))
		return;
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!getsockname(listener, (void *)&address, &size));
	if (connect(ends[1], (void *)&address, size))
		return;
	ends[0] = accept(listener, NULL, NULL);
	receive_bulk(true);
}

static void *wait_on_first_word(void *unused)
{
	while (!words[0])
		syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 0, NULL);
	return unused;
}

WAITING_SCENARIO(futexes_requeue_and_operate)
{
	pthread_t waiters[] = { start_thread(wait_on_first_word, NULL),
				start_thread(wait_on_first_word, NULL) };

	CHECK_FAILS(syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 1, NULL), EAGAIN);
	CHECK_FAILS(syscall(SYS_futex, words, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, words + 1, 1),
		    EAGAIN);
	for (long moved = 0; moved < 2; sched_yield())
		moved += syscall(SYS_futex, words, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, words + 1, 0);
	words[0] = 1;
	CHECK_EQUAL(syscall(SYS_futex, words, FUTEX_WAKE_PRIVATE, 2), 0);
	CHECK_EQUAL(syscall(SYS_futex, words, FUTEX_WAKE_OP_PRIVATE, 1, 2, words + 1,
			    FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_LT, 1)),
		    2);
	CHECK_EQUAL(words[1], 5);
	join_thread(waiters[0]);
	join_thread(waiters[1]);
}

static void *count_under(void *mutex)
{
	for (int round = 0; round < ROUNDS; round++) {
		CHECK(!pthread_mutex_lock(mutex));

		int before = ball;

		sched_yield();
		ball = before + 1;
		CHECK(!pthread_mutex_unlock(mutex));
	}
	return NULL;
}

WAITING_SCENARIO(mutexes_with_priority_inheritance_exclude)
{
	pthread_mutexattr_t kind;
	pthread_mutex_t mutex;

	CHECK(!pthread_mutexattr_init(&kind) &&
	      !pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT));
	CHECK(!pthread_mutex_init(&mutex, &kind));

	pthread_t others[] = { start_thread(count_under, &mutex),
			       start_thread(count_under, &mutex) };

	count_under(&mutex);
	join_thread(others[0]);
	join_thread(others[1]);
	CHECK_EQUAL(ball, PLAYERS * ROUNDS);
}

WAITING_SCENARIO(processes_share_semaphores_and_locks)
{
	sem_t *shared = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct flock whole = { F_WRLCK };
	int file = open("lock", O_CREAT | O_RDWR, 0600);

	CHECK(!sem_init(shared, 1, 0) && !flock(file, LOCK_EX));

	pid_t child = fork();

	if (!child) {
		file = open("lock", O_RDWR);
		CHECK(!fcntl(file, F_SETLK, &whole) && !sem_post(shared));
		CHECK(!flock(file, LOCK_EX) && !usleep(2000));
		_exit(0);
	}
	CHECK(!sem_wait(shared) && !fcntl(file, F_GETLK, &whole) && whole.l_pid == child);
	CHECK(!usleep(2000) && !flock(file, LOCK_UN) && !fcntl(file, F_SETLKW, &whole));
	CHECK_EQUAL(wait_for(child), 0);
}

static void *check_own_folder(void *unused)
{
	char path[64];
	pid_t id = 0;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", getpid(), gettid());

	FILE *file = fopen(path, "r");

	CHECK(file && fscanf(file, "%d", &id) == 1 && id == gettid() && !fclose(file));
	return unused;
}

WAITING_SCENARIO(ids_agree_wherever_they_appear)
{
	pid_t parent = getpid(), child;
	struct signalfd_siginfo told;
	char link[16] = "";
	siginfo_t info;
	sigset_t set;

	CHECK(readlink("/proc/self", link, sizeof(link) - 1) > 0 && atoi(link) == parent);
	join_thread(start_thread(check_own_folder, NULL));
	CHECK(!sigemptyset(&set) && !sigaddset(&set, SIGUSR1) &&
	      !sigprocmask(SIG_BLOCK, &set, NULL));
	if (!(child = fork())) {
		CHECK(getppid() == parent && !setpgid(0, 0) && getpgrp() == getpid());
		CHECK(!kill(parent, SIGUSR1));
		pause();
	}
	CHECK(read(signalfd(-1, &set, 0), &told, sizeof(told)) > 0 && (pid_t)told.ssi_pid == child);
	CHECK(getpgid(child) == child && !kill(-child, SIGTERM));
	CHECK(!waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	CHECK(info.si_pid == child && info.si_status == SIGTERM &&
	      waitpid(-child, NULL, 0) == child);
	CHECK_FAILS(kill(child, 0), ESRCH);
}

static void *find_self_in_listing(void *unused)
{
	DIR *folder = opendir("/proc/self/task");
	int threads = 0, own = 0;

	CHECK(folder);
	for (struct dirent *entry; (entry = readdir(folder));) {
		char path[300], text[16] = "";
		pid_t id = atoi(entry->d_name);

		if (!id)
			continue;
		snprintf(path, sizeof(path), "%s/stat", entry->d_name);
		CHECK(read(openat(dirfd(folder), path, O_RDONLY), text, sizeof(text) - 1) > 0);
		CHECK_EQUAL(atoi(text), id);
		threads++;
		own += id == gettid();
	}
	CHECK(threads == 2 && own == 1 && !closedir(folder));
	return unused;
}

WAITING_SCENARIO(threads_and_unreaped_children_have_folders)
{
	pid_t child = fork(), id = 0;
	char path[64], state = 0;

	if (!child)
		_exit(0);
	CHECK(!waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT));
	snprintf(path, sizeof(path), "/proc/%d/stat", child);

	FILE *file = fopen(path, "r");

	CHECK(file && fscanf(file, "%d %*s %c", &id, &state) == 2 && !fclose(file));
	CHECK(id == child && state == 'Z' && !wait_for(child));
	join_thread(start_thread(find_self_in_listing, NULL));
}

static void kill_self(void)
{
	raise(SIGKILL);
}

WAITING_SCENARIO(killed_processes_give_up_their_files)
{
	CHECK(!pipe(ends));

	pid_t child = fork();

	if (!child)
		for (;;)
			ball++;
	CHECK(!close(ends[1]) && !usleep(2000) && !kill(child, SIGKILL));
	CHECK(!read(ends[0], bulk, 1) && wait_for(child) == 128 + SIGKILL);
	CHECK_EQUAL(status_in_child(kill_self), 128 + SIGKILL);
}

WAITING_SCENARIO(named_pipes_meet)
{
	CHECK(!mkfifo("pipe", 0600));

	pid_t child = fork();

	if (!child)
		_exit(write(open("pipe", O_WRONLY), "x", 1) != 1);
	ends[0] = open("pipe", O_RDONLY);
	CHECK(read(ends[0], bulk, 2) == 1 && !read(ends[0], bulk, 1) && !wait_for(child));
	CHECK(!close(ends[0]));
	if (!(child = fork()))
		_exit(usleep(2000) || read(open("pipe", O_RDONLY), bulk, 1) != 1);
	CHECK(write(open("pipe", O_WRONLY), "x", 1) == 1 && !wait_for(child));
}
