#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"

enum {
	FLUSH_SIZE = 64 * 1024
};

struct tally_error *sink_open(struct sink *sink, const char *path, bool append, int fallback_fd)
{
	*sink = (struct sink){ .name = "the output", .fd = path ? STDOUT_FILENO : fallback_fd };
	if (!path || !strcmp(path, "-"))
		return NULL;
	sink->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0666);
	if (sink->fd < 0)
		return error_input_errno(errno, "cannot create '%s'", path);
	sink->name = path;
	sink->owns_fd = true;
	return NULL;
}

static struct tally_error *write_text(const struct sink *sink, const struct text *text)
{
	TRY(text_check(text));

	int code = file_write_all(sink->fd, text->bytes, text->length);

	return code ? error_system(code, "cannot write %s", sink->name) : NULL;
}

struct tally_error *sink_flush(struct sink *sink)
{
	struct tally_error *error = write_text(sink, &sink->text);

	text_truncate(&sink->text, 0);
	return error;
}

struct tally_error *sink_flush_if_full(struct sink *sink)
{
	return sink->text.length >= FLUSH_SIZE ? sink_flush(sink) : NULL;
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
	text_free(&sink->text);
}

struct tally_error *sink_write_whole(const char *path, const struct text *text)
{
	AUTO_SINK struct sink sink = { 0 };

	TRY(sink_open(&sink, path, false, STDOUT_FILENO));
	TRY(write_text(&sink, text));
	return sink_close(&sink);
}
