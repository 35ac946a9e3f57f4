#include "translator/linux/memory/lazy_pages.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "translator/core/code_watch.h"

#define NEW_THROUGH_DEVICE _IO(UFFDIO, 0) /* USERFAULTFD_IOC_NEW */

static _Atomic bool report_changes;

/* fork() has to hold the lock, so it cannot wait for anyone to read its event. */
static bool note_features(uint64_t address)
{
	struct uffdio_api api = { 0 };

	guest_read(&api, address, sizeof(api));
	if (api.features & (UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMAP))
		report_changes = true;
	return !(api.features & UFFD_FEATURE_EVENT_FORK);
}

/* The descriptor may be used by another process, so its making is all that is sure to be seen. */
bool lazy_pages_note_call(const struct call *call)
{
	if (call->number == SYS_ioctl && (uint32_t)call->args[1] != NEW_THROUGH_DEVICE)
		return (uint32_t)call->args[1] != UFFDIO_API || note_features(call->args[2]);

	/* Guards split a mapping, and the kernel fills or moves pages only within one. */
	code_watch_distrust(DISTRUST_WRITABLE);
	process.pages_may_wait = true;
	return true;
}

bool lazy_pages_delay_unmapping(void)
{
	return report_changes;
}
