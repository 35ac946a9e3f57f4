#include "machine/tracepoint.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mount.h>

#include "base/number.h"
#include "machine/machine.h"
#include "machine/sysfs.h"

#define MOUNT_POINT "/sys/" SYSFS_TRACING
#define EVENTS SYSFS_TRACING "/events"
#define DEBUGFS_EVENTS "kernel/debug/tracing/events"

static struct tally_error *unreadable(void)
{
	return error_with_remedy(
		error_new(TALLY_ERROR_PERMISSION, "tracefs (" MOUNT_POINT ") is not readable"),
		"run as root, or have root run: mount -o remount,mode=755 " MOUNT_POINT
		" && chmod -R o+rX " MOUNT_POINT "/events");
}

struct tally_error *tracefs_locate(struct tally_machine *machine)
{
	if (machine->tracing_events)
		return NULL;

	int code = machine->snapshot || !access("/sys/" EVENTS, R_OK | X_OK) ? 0 : errno;

	if (code && !access("/sys/" DEBUGFS_EVENTS, R_OK | X_OK)) {
		machine->tracing_events = DEBUGFS_EVENTS;
		return NULL;
	}
	if (code == EACCES || code == EPERM)
		return unreadable();
	if (code && access(MOUNT_POINT, F_OK))
		return error_with_remedy(error_unsupported("tracefs is missing from this kernel"),
					 "tracepoints need CONFIG_TRACING, and /sys mounted");
	if (code && (!machine->may_mount_tracefs || mount("tracefs", MOUNT_POINT, "tracefs",
							  MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL)))
		return error_with_remedy(error_unsupported("tracefs is not mounted"),
					 "as root, run: mount -t tracefs tracefs " MOUNT_POINT);
	machine->tracing_events = EVENTS;
	return NULL;
}

struct tally_error *tracepoint_id(struct tally_machine *machine, const char *system,
				  const char *name, uint64_t *id)
{
	char value[SYSFS_VALUE_SIZE];

	TRY(tracefs_locate(machine));
	if (sysfs_read(machine, value, "%s/%s/%s/id", machine->tracing_events, system, name)) {
		if (parse_unsigned(value, strlen(value), id))
			return NULL;
		return error_input("the id of %s:%s is '%s', not a number", system, name, value);
	}
	if (errno == EACCES || errno == EPERM)
		return unreadable();
	if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
		return error_system(errno, "cannot read the id of %s:%s", system, name);
	return error_with_errno(error_input("unknown tracepoint '%s:%s'", system, name), ENOENT);
}

static struct tally_error *visit_system(struct tally_machine *machine, const char *system,
					const char *names, tracepoint_visitor *visit, void *context)
{
	AUTO_LISTING struct listing listing = { 0 };

	TRY(sysfs_list(machine, &listing, "%s/%s", machine->tracing_events, system));
	array_for_each(name, &listing.names)
		if (strcmp(*name, "enable") && strcmp(*name, "filter") &&
		    !fnmatch(names, *name, FNM_CASEFOLD))
			TRY(visit(context, system, *name));
	return NULL;
}

struct tally_error *tracepoint_each(struct tally_machine *machine, const char *systems,
				    const char *names, tracepoint_visitor *visit, void *context)
{
	AUTO_LISTING struct listing listing = { 0 };

	TRY(tracefs_locate(machine));
	TRY(sysfs_list(machine, &listing, "%s", machine->tracing_events));
	array_for_each(system, &listing.names)
		if (!fnmatch(systems, *system, FNM_CASEFOLD))
			TRY(visit_system(machine, *system, names, visit, context));
	return NULL;
}
