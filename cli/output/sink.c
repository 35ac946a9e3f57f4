#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/replace.h"

enum {
	FLUSH_SIZE = 64 * 1024
};

static struct tally_error *open_file(struct sink *sink, const char *path, int flags)
{
	sink->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, DEFFILEMODE);
	if (sink->fd < 0)
		return error_input_errno(errno, "cannot create '%s'", path);
	sink->name = path;
	sink->owns_fd = true;
	return NULL;
}

struct tally_error *sink_open(struct sink *sink, const char *path, bool append, int fallback_fd)
{
	struct stat file;

	*sink = (struct sink){ .name = "the output",
			       .fd = path ? STDOUT_FILENO : fallback_fd,
			       .overflow = -1 };
	if (!path || !strcmp(path, "-"))
		return NULL;
	if (append)
		return open_file(sink, path, O_APPEND);

	bool exists = !stat(path, &file);

	/* Others may write to these too, and rightly. */
	if (exists && (!file_has_name(&file) || file_is_open_as(&file, STDOUT_FILENO) ||
		       file_is_open_as(&file, STDERR_FILENO)))
		return open_file(sink, path, O_TRUNC);
	TRY(claim_take(&sink->claim, path));
	exists = !stat(path, &file);
	TRY(open_file(sink, path, 0));
	sink->state = !exists ? SINK_CREATED : file.st_size ? SINK_HOLDING : SINK_EMPTY;
	return NULL;
}

static void set_state(struct sink *sink, enum sink_state state)
{
	if (sink->state == SINK_HOLDING)
		close_fd(&sink->overflow);
	sink->state = state;
}

/* Takes back a part of the output, which could pass for the whole. */
static struct tally_error *fail(struct sink *sink, int code)
{
	struct tally_error *error = error_system(code, "cannot write %s", sink->name);

	if ((sink->state == SINK_CREATED && unlink(sink->claim.path.bytes)) ||
	    (sink->state == SINK_EMPTY && ftruncate(sink->fd, 0)))
		error = error_with_remedy(error, "remove it: it holds only a part");
	else if (code == EFBIG)
		error = error_with_remedy(error, "raise the limit of 'ulimit -f'");
	set_state(sink, SINK_FAILED);
	return error;
}

static struct tally_error *publish(struct sink *sink, const struct text *text)
{
	if (sink->state == SINK_FAILED)
		return error_system(EIO, "cannot write %s", sink->name);
	TRY(text_check(text));

	int code = sink->state == SINK_HOLDING
			   ? file_overwrite(sink->fd, sink->overflow, text)
			   : file_write_all(sink->fd, text->bytes, text->length);

	if (code)
		return fail(sink, code);
	set_state(sink, SINK_APPENDING);
	return NULL;
}

struct tally_error *sink_flush(struct sink *sink)
{
	struct tally_error *error = publish(sink, &sink->text);

	text_truncate(&sink->text, 0);
	return error;
}

static bool has_overflow(struct sink *sink)
{
	const char *const folders[] = { sink->claim.folder.bytes, P_tmpdir };

	for (size_t i = 0; i < COUNT_OF(folders) && sink->overflow < 0; i++)
		sink->overflow = open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR);
	return sink->overflow >= 0;
}

struct tally_error *sink_flush_if_full(struct sink *sink)
{
	bool holding = sink->state == SINK_HOLDING;

	if (sink->text.length < FLUSH_SIZE)
		return NULL;
	if (sink->state == SINK_FAILED || (holding && !has_overflow(sink)))
		return sink_flush(sink);
	TRY(text_check(&sink->text));

	int code = file_write_all(holding ? sink->overflow : sink->fd, sink->text.bytes,
				  sink->text.length);

	text_truncate(&sink->text, 0);
	return code ? fail(sink, code) : NULL;
}

struct tally_error *sink_close(struct sink *sink)
{
	struct tally_error *error = sink_flush(sink);

	if (sink->owns_fd && close(sink->fd) && !error)
		error = error_system(errno, "cannot write %s", sink->name);
	sink->owns_fd = false;
	sink_discard(sink);
	return error;
}

void sink_discard(struct sink *sink)
{
	if (sink->owns_fd)
		close_fd(&sink->fd);
	sink->owns_fd = false;
	set_state(sink, SINK_APPENDING);
	claim_release(&sink->claim);
	text_free(&sink->text);
}

struct tally_error *sink_write_whole(const char *path, const struct text *text)
{
	AUTO_SINK struct sink sink = { 0 };

	TRY(sink_open(&sink, path, false, STDOUT_FILENO));
	TRY(publish(&sink, text));
	return sink_close(&sink);
}
