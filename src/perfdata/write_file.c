#include "perfdata/write_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "perfdata/writer.h"

static struct tally_error *cannot_create(const struct recording_file *file)
{
	return error_with_remedy(error_input_errno(errno, "cannot create '%s'", file->name),
				 "name another file with -o");
}

static struct tally_error *cannot_write(const struct recording_file *file, int code)
{
	struct tally_error *error = error_system(code, "cannot write to '%s'", file->name);

	if (!file->is_regular || file->staged_path.length)
		return error;
	return error_with_remedy(error, "its whole records can still be read; next time make room, "
					"sample less often or compress with -z");
}

static struct tally_error *name_backup(const struct recording_file *file, struct text *backup)
{
	struct stat status;

	text_printf(backup, "%s.old", file->path.bytes);
	TRY(text_check(backup));
	if (lstat(backup->bytes, &status) || S_ISREG(status.st_mode))
		return NULL;
	return error_with_remedy(error_input("cannot keep the previous recording: '%s' is not a "
					     "regular file",
					     backup->bytes),
				 "move it away, or name another file with -o");
}

/* A link is followed, so that the file behind it is the one replaced. */
static struct tally_error *open_staged(struct recording_file *file, bool exists)
{
	AUTO_FREE char *real = exists ? realpath(file->name, NULL) : NULL;
	AUTO_TEXT struct text backup = { 0 };

	text_append_string(&file->path, real ?: file->name);
	TRY(text_check(&file->path));
	if (exists)
		TRY(name_backup(file, &backup));

	const char *slash = strrchr(file->path.bytes, '/');

	text_append(&file->staged_path, file->path.bytes, slash ? slash + 1 - file->path.bytes : 0);
	text_append_string(&file->staged_path, ".tally-XXXXXX");
	TRY(text_check(&file->staged_path));
	file->fd = mkostemp(file->staged_path.bytes, O_CLOEXEC);
	return file->fd < 0 ? cannot_create(file) : NULL;
}

bool path_is_stdout(const char *path)
{
	struct stat named, standard;

	if (!strcmp(path, "-"))
		return true;
	return !stat(path, &named) && !fstat(STDOUT_FILENO, &standard) && !S_ISCHR(named.st_mode) &&
	       named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

struct tally_error *recording_file_open(struct recording_file *file, const char *name)
{
	bool is_stdout = path_is_stdout(name);
	struct stat status;

	*file = (struct recording_file){ .fd = -1, .name = is_stdout ? "standard output" : name };
	if (is_stdout)
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (*name && lstat(name, &status) && errno == ENOENT)
		TRY(open_staged(file, false));
	else if (!stat(name, &status) && S_ISREG(status.st_mode) && status.st_size)
		TRY(open_staged(file, true));
	else /* only its owner may read it: it holds addresses, and may hold stacks */
		file->fd = open(name, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (file->fd < 0 || fstat(file->fd, &status))
		return cannot_create(file);
	if (isatty(file->fd))
		return error_with_remedy(
			error_input("a recording is binary, and %s is a terminal", file->name),
			"pipe it to 'tally report -i -', or name a file");
	file->is_stream = is_stdout || lseek(file->fd, 0, SEEK_CUR) < 0;
	file->is_regular = !is_stdout && S_ISREG(status.st_mode);
	return NULL;
}

struct tally_error *recording_file_commit(struct recording_file *file)
{
	AUTO_TEXT struct text backup = { 0 };
	struct stat status;

	if (!file->staged_path.length)
		return NULL;
	if (!lstat(file->path.bytes, &status)) {
		if (!S_ISREG(status.st_mode))
			return error_input("'%s' is no longer a regular file", file->name);
		TRY(name_backup(file, &backup));
		if (rename(file->path.bytes, backup.bytes))
			return error_system(errno, "cannot keep '%s' as '%s'", file->name,
					    backup.bytes);
	}
	if (rename(file->staged_path.bytes, file->path.bytes))
		return cannot_create(file);
	text_free(&file->staged_path);
	return NULL;
}

struct tally_error *recording_file_append(struct recording_file *file, const struct text *bytes)
{
	TRY(text_check(bytes));
	for (size_t done = 0; done < bytes->length;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			write(file->fd, bytes->bytes + done, bytes->length - done));

		if (written <= 0)
			return cannot_write(file, written ? errno : EIO);
		done += written;
		file->size += written;
	}
	return NULL;
}

struct tally_error *recording_file_rewrite_start(struct recording_file *file,
						 const struct text *bytes)
{
	TRY(text_check(bytes));

	ssize_t written = TEMP_FAILURE_RETRY(pwrite(file->fd, bytes->bytes, bytes->length, 0));

	if (written == (ssize_t)bytes->length)
		return NULL;
	return cannot_write(file, written < 0 ? errno : EIO);
}

void recording_file_cut(struct recording_file *file, uint64_t size)
{
	if (file->is_regular && !ftruncate(file->fd, (off_t)size))
		file->size = size;
}

struct tally_error *recording_file_finish(struct recording_file *file)
{
	int fd = file->fd;

	file->fd = -1;
	return close(fd) && errno != EINTR ? cannot_write(file, errno) : NULL;
}

void recording_file_close(struct recording_file *file)
{
	if (file->fd >= 0 && file->staged_path.length)
		unlink(file->staged_path.bytes);
	close_fd(&file->fd);
	text_free(&file->path);
	text_free(&file->staged_path);
}
