/* Takes libc's place for the calls on the scripted PMUs, and passes all others on. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"
#include "rights.h"

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static struct scripted_event *event_of(int fd)
{
	return fd >= 0 && fd < FD_LIMIT && scripted_events[fd].pmu ? &scripted_events[fd] : NULL;
}

static void log_open(const struct scripted_event *event, int group_fd, int result)
{
	const struct perf_event_attr *attr = &event->attr;
	FILE *log = script_get()->log ? fopen(script_get()->log, "ae") : NULL;

	if (!log)
		return;
	fprintf(log,
		"{\"type\":%u,\"config\":%llu,\"config1\":%llu,\"sample_type\":%llu,"
		"\"branch_sample_type\":%llu,\"exclude_user\":%d,\"exclude_kernel\":%d,"
		"\"period\":%llu,\"pid\":%d,\"cpu\":%d,\"group\":%d,\"result\":%d}\n",
		attr->type, attr->config, attr->config1, attr->sample_type,
		attr->branch_sample_type, attr->exclude_user, attr->exclude_kernel,
		attr->sample_period, event->pid, event->cpu, group_fd, result);
	fclose(log);
}

/* An event that is opened for records gets a real ring and id, from one that never fires. */
static int open_descriptor(const struct scripted_event *event)
{
	struct perf_event_attr dummy = { .size = sizeof(dummy),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = true };

	if (!event->attr.sample_id_all)
		return open("/dev/null", O_RDONLY | O_CLOEXEC);
	return (int)REAL(syscall)(SYS_perf_event_open, &dummy, event->pid, event->cpu, -1,
				  PERF_FLAG_FD_CLOEXEC);
}

static int open_event(struct scripted_event event, int group_fd)
{
	static uint64_t serial;
	int code = rights_allow(event.pmu, &event.attr, event.pid) ? driver_check(&event, group_fd)
								   : EACCES;
	int fd = code ? -1 : open_descriptor(&event);

	if (!code && (fd < 0 || fd >= FD_LIMIT))
		code = EMFILE;
	log_open(&event, group_fd, code ? -code : fd);
	if (code) {
		errno = code;
		return -1;
	}
	event.leader = group_fd < 0 ? fd : group_fd;
	event.serial = ++serial;
	event.enabled = !event.attr.disabled || event.attr.enable_on_exec;
	scripted_events[fd] = event;
	return fd;
}

static int get_capabilities(struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3])
{
	for (unsigned i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
		sets[i] = (struct __user_cap_data_struct){
			.effective = (uint32_t)(script_get()->capabilities >> 32 * i)
		};
	return 0;
}

EXPORTED long syscall(long sysno, ...)
{
	va_list list;
	long word[5];

	va_start(list, sysno);
	void *first = va_arg(list, void *);
	for (size_t i = 0; i < 5; i++)
		word[i] = va_arg(list, long);
	va_end(list);

	const struct perf_event_attr *attr = first;
	bool is_open = sysno == SYS_perf_event_open && word[3] != -1;
	const struct scripted_pmu *pmu = is_open ? driver_pmu_for(attr) : NULL;

	if (pmu)
		return open_event(
			(struct scripted_event){ pmu, *attr, (int)word[1], (pid_t)word[0] },
			(int)word[2]);
	if (is_open && !rights_allow(NULL, attr, (pid_t)word[0])) {
		errno = EACCES;
		return -1;
	}
	if (sysno == SYS_capget && script_get()->has_user)
		return get_capabilities((void *)word[0]);
	return REAL(syscall)(sysno, first, word[0], word[1], word[2], word[3], word[4]);
}

static int open_paranoid_level(void)
{
	int fd = memfd_create("perf_event_paranoid", MFD_CLOEXEC);

	dprintf(fd, "%d\n", script_get()->paranoid);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

EXPORTED int open64(const char *file, int oflag, ...)
{
	va_list list;

	va_start(list, oflag);
	mode_t mode = va_arg(list, mode_t);
	va_end(list);
	if (script_get()->has_user && !strcmp(file, "/proc/sys/kernel/perf_event_paranoid"))
		return open_paranoid_level();
	return REAL(open64)(file, oflag, mode);
}

/* A snapshot has CPUs that this machine lacks. */
EXPORTED int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset)
{
	if (pid || cpusetsize < sizeof(scripted_affinity))
		return REAL(sched_setaffinity)(pid, cpusetsize, cpuset);
	memcpy(&scripted_affinity, cpuset, sizeof(scripted_affinity));
	return 0;
}

EXPORTED ssize_t read(int fd, void *buf, size_t nbytes)
{
	return event_of(fd) ? driver_read(fd, buf, nbytes) : REAL(read)(fd, buf, nbytes);
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
	struct scripted_event *event = event_of(fd);
	va_list list;

	va_start(list, request);
	void *argument = va_arg(list, void *);
	va_end(list);
	if (!event || request == PERF_EVENT_IOC_ID || request == PERF_EVENT_IOC_SET_OUTPUT)
		return REAL(ioctl)(fd, request, argument);
	if (request != PERF_EVENT_IOC_ENABLE && request != PERF_EVENT_IOC_DISABLE) {
		errno = ENOTTY;
		return -1;
	}
	event->enabled = request == PERF_EVENT_IOC_ENABLE;
	event->step_due |= event->enabled;
	return 0;
}

EXPORTED int close(int fd)
{
	if (event_of(fd))
		scripted_events[fd].pmu = NULL;
	return REAL(close)(fd);
}
