/*
 * A claim is a lock on one byte of the folder, at the hash of the file's name. A lock on the file
 * would not do: it may not exist yet, may be another user's, and is about to be renamed.
 */
#include "base/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/intern.h"

enum {
	LINK_LIMIT = 40, /* the kernel's */
	ATTEMPTS = 6,
	LONGEST_PAUSE_US = 8000,
};

static size_t folder_length(const struct text *path)
{
	return (size_t)(basename(text_string(path)) - text_string(path));
}

/* Unlike realpath(), this follows a link to a file that is yet to be made. */
struct tally_error *claim_resolve(struct claim *claim, const char *name)
{
	char target[PATH_MAX];
	ssize_t length;
	int links = 0;

	text_append_string(&claim->path, name);
	while ((length = readlink(text_string(&claim->path), target, sizeof(target))) > 0) {
		if (++links > LINK_LIMIT)
			return error_input_errno(ELOOP, "cannot create '%s'", name);
		text_truncate(&claim->path, target[0] == '/' ? 0 : folder_length(&claim->path));
		text_append(&claim->path, target, (size_t)length);
	}
	TRY(text_check(&claim->path));
	text_append(&claim->folder, text_string(&claim->path), folder_length(&claim->path));
	text_append_char(&claim->folder, '.');
	return text_check(&claim->folder);
}

/* A folder opens only for reading, and so takes only shared locks: take one, then look for more. */
static bool lock_alone(int folder, off_t byte)
{
	struct flock ours = { .l_type = F_RDLCK, .l_start = byte, .l_len = 1 }, other = ours;

	other.l_type = F_WRLCK;
	if (fcntl(folder, F_OFD_SETLK, &ours) || fcntl(folder, F_OFD_GETLK, &other) ||
	    other.l_type == F_UNLCK || other.l_len != 1)
		return true;
	ours.l_type = F_UNLCK;
	fcntl(folder, F_OFD_SETLK, &ours);
	return false;
}

struct tally_error *claim_take(struct claim *claim, const char *name)
{
	TRY(claim_resolve(claim, name));

	const char *file = basename(text_string(&claim->path));
	off_t byte = (off_t)(intern_hash(file, strlen(file)) >> (66 - 8 * sizeof(off_t)));

	claim->lock = open(claim->folder.bytes, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	claim->is_locked = claim->lock >= 0;
	/* Two that come at the same moment both step back, for different times. */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (!claim->is_locked || lock_alone(claim->lock, byte))
			return NULL;
		usleep((useconds_t)(monotonic_ns() % LONGEST_PAUSE_US));
	}
	return error_with_remedy(
		error_with_errno(error_input("another run of tally is writing '%s'", name), EBUSY),
		"wait for it to end, or name another file");
}

void claim_release(struct claim *claim)
{
	if (claim->is_locked)
		close(claim->lock);
	text_free(&claim->path);
	text_free(&claim->folder);
	*claim = (struct claim){ 0 };
}
