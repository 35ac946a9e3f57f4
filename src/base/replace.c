#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/file.h"

#define ACCESS_LIST "system.posix_acl_access"

static int make_room(int fd, off_t size)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)size > limit.rlim_cur)
		return EFBIG;
	if (!size || !TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size)))
		return 0;
	return errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? errno : 0;
}

static int copy_start(int fd, int from, off_t size)
{
	for (off_t done = 0; done < size;) {
		ssize_t sent = TEMP_FAILURE_RETRY(sendfile(fd, from, &done, (size_t)(size - done)));

		if (sent <= 0)
			return sent ? errno : EIO;
	}
	return 0;
}

int file_overwrite(int fd, int head, const struct text *tail)
{
	off_t head_size = head < 0 ? 0 : lseek(head, 0, SEEK_END);
	off_t size = head_size + (off_t)tail->length;
	int code = head_size < 0 ? errno : make_room(fd, size);

	code = code ?: copy_start(fd, head, head_size);
	code = code ?: file_write_all(fd, tail->bytes, tail->length);
	return !code && ftruncate(fd, size) ? errno : code;
}

static struct tally_error *check_target(const struct replacement *replacement)
{
	const char *name = replacement->name;
	struct stat file;
	int code = stat(name, &file) ? errno : 0;

	if (!code && !file_has_name(&file))
		return error_with_remedy(
			error_input("'%s' is not a regular file, so cannot be replaced", name),
			"give the name of a file");
	if (code && (code != ENOENT || !*name))
		return error_input_errno(code, "cannot create '%s'", name);
	if (access(replacement->claim.folder.bytes, W_OK | X_OK))
		return error_input_errno(errno, "cannot create '%s'", name);
	return NULL;
}

struct tally_error *replacement_open(struct replacement *replacement, const char *name)
{
	*replacement = (struct replacement){ name };
	TRY(claim_take(&replacement->claim, name));
	return check_target(replacement);
}

static struct tally_error *open_unclaimed(struct replacement *replacement, const char *name)
{
	*replacement = (struct replacement){ name };
	TRY(claim_resolve(&replacement->claim, name));
	return check_target(replacement);
}

static int copy_access_list(const char *path, int fd)
{
	AUTO_FREE void *list = malloc(XATTR_SIZE_MAX);

	if (!list)
		return ENOMEM;

	ssize_t size = getxattr(path, ACCESS_LIST, list, XATTR_SIZE_MAX);

	if (size >= 0)
		return fsetxattr(fd, ACCESS_LIST, list, (size_t)size, 0) ? errno : 0;
	fremovexattr(fd, ACCESS_LIST); /* any that the folder gave it */
	return 0;
}

/* A file system without owners or modes refuses these, and has nothing to keep. */
static void copy_identity(struct replacement *replacement, const struct stat *old, int fd)
{
	replacement->is_alike = !fchown(fd, old->st_uid, old->st_gid);
	replacement->is_alike &= !copy_access_list(replacement->claim.path.bytes, fd);
	replacement->is_alike &= !fchmod(fd, old->st_mode & ALLPERMS);
}

static struct tally_error *write_failure(const struct replacement *replacement, int code)
{
	struct tally_error *error = error_system(code, "cannot write '%s'", replacement->name);

	return code == EFBIG ? error_with_remedy(error, "raise the limit of 'ulimit -f'") : error;
}

struct tally_error *replacement_write(struct replacement *replacement, const void *bytes,
				      size_t size)
{
	struct text *draft = &replacement->draft;
	struct stat old;
	bool exists = !stat(replacement->claim.path.bytes, &old);

	text_printf(draft, "%s/.tally-%d-%" PRIx64, replacement->claim.folder.bytes, (int)gettid(),
		    monotonic_ns());

	int fd = draft->failed ? -1
			       : open(draft->bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				      exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
	int code = fd >= 0 ? file_write_all(fd, bytes, size) : draft->failed ? ENOMEM : errno;

	if (fd < 0) {
		text_free(draft);
		return error_system(code, "cannot create a file beside '%s'", replacement->name);
	}
	replacement->is_alike = !exists;
	if (exists)
		copy_identity(replacement, &old, fd);
	if (!code && fsync(fd))
		code = errno;
	if (close(fd) && !code)
		code = errno;
	return code ? write_failure(replacement, code) : NULL;
}

static int copy_draft_in_place(const struct replacement *replacement)
{
	AUTO_CLOSE int draft = open(replacement->draft.bytes, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int fd = draft < 0 ? -1 : open(replacement->name, O_WRONLY | O_CLOEXEC);
	int code = fd < 0 ? errno : file_overwrite(fd, draft, &(struct text){ 0 });

	return !code && fsync(fd) ? errno : code;
}

/* Another user's file stays theirs only if written in place, and a mount cannot be renamed. */
struct tally_error *replacement_commit(struct replacement *replacement)
{
	const char *path = replacement->claim.path.bytes;
	int code;

	if (!replacement->is_alike && !access(path, W_OK)) {
		code = copy_draft_in_place(replacement);
	} else if (rename(replacement->draft.bytes, path)) {
		code = errno == EBUSY ? copy_draft_in_place(replacement) : errno;
	} else {
		text_free(&replacement->draft);
		return NULL;
	}
	return code ? write_failure(replacement, code) : NULL;
}

void replacement_close(struct replacement *replacement)
{
	if (replacement->draft.length)
		unlink(replacement->draft.bytes);
	text_free(&replacement->draft);
	claim_release(&replacement->claim);
}

struct tally_error *file_check_replaceable(const char *path)
{
	AUTO_REPLACEMENT struct replacement replacement;

	return open_unclaimed(&replacement, path);
}

struct tally_error *file_replace(const char *path, const void *bytes, size_t size)
{
	AUTO_REPLACEMENT struct replacement replacement;

	TRY(open_unclaimed(&replacement, path));
	TRY(replacement_write(&replacement, bytes, size));
	return replacement_commit(&replacement);
}
