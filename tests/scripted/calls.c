/* Takes libc's place for the calls on the scripted PMUs, and passes all others on. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"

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
		"\"pid\":%d,\"cpu\":%d,\"group\":%d,\"result\":%d}\n",
		attr->type, attr->config, attr->config1, attr->sample_type,
		attr->branch_sample_type, attr->exclude_user, attr->exclude_kernel, event->pid,
		event->cpu, group_fd, result);
	fclose(log);
}

static int open_event(struct scripted_event event, int group_fd)
{
	static uint64_t serial;
	int code = driver_check(&event, group_fd);
	int fd = code ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);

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
	return REAL(syscall)(sysno, first, word[0], word[1], word[2], word[3], word[4]);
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
	if (!event)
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
