#include "stat/control.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/number.h"
#include "common/message.h"

/* Opened for both reading and writing, so that it neither waits for a peer nor ends with one. */
static struct tally_error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	*fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (*fd < 0 || fstat(*fd, &status))
		return error_with_remedy(
			error_input_errno(errno, "cannot open the FIFO '%s'", path),
			"make it with mkfifo");
	if (!S_ISFIFO(status.st_mode))
		return error_with_remedy(error_input("'%s' is not a FIFO", path),
					 "make it with mkfifo");
	return NULL;
}

static struct tally_error *take_fd(const char *number, int *fd)
{
	uint64_t value;

	if (!parse_digits(number, strlen(number), 10, &value) || value > INT32_MAX ||
	    fcntl((int)value, F_GETFD) < 0)
		return error_input("--control: '%s' is not an open descriptor", number);
	*fd = (int)value;
	return NULL;
}

struct tally_error *control_open(struct control *control, const char *spec)
{
	*control = CONTROL_NONE;
	if (!spec)
		return NULL;

	AUTO_FREE char *copy = strdup(spec);
	char *rest = copy;

	if (!copy)
		return error_no_memory();

	const char *kind = strsep(&rest, ":"), *first = strsep(&rest, ",");

	control->owns_fds = !strcmp(kind, "fifo");
	if (!first || (!control->owns_fds && strcmp(kind, "fd")))
		return error_with_remedy(error_input("cannot understand --control %s", spec),
					 "write fifo:CTL[,ACK] or fd:CTL[,ACK]");
	TRY((control->owns_fds ? open_fifo : take_fd)(first, &control->fd));
	return rest && *rest ? (control->owns_fds ? open_fifo : take_fd)(rest, &control->ack_fd)
			     : NULL;
}

struct tally_error *control_receive(struct control *control)
{
	size_t room = sizeof(control->pending) - 1 - control->pending_length;
	ssize_t got = read(control->fd, control->pending + control->pending_length, room);

	if (got < 0)
		return errno == EAGAIN || errno == EINTR
			       ? NULL
			       : error_system(errno, "cannot read --control");
	if (!got)
		control->fd = -1;
	control->pending_length += (size_t)got;
	control->pending[control->pending_length] = '\0';
	return NULL;
}

static enum control_command command_named(const char *word)
{
	static const char *const names[] = {
		[CONTROL_ENABLE] = "enable",
		[CONTROL_DISABLE] = "disable",
		[CONTROL_STOP] = "stop",
		[CONTROL_PING] = "ping",
	};

	for (enum control_command command = CONTROL_ENABLE; command < COUNT_OF(names); command++)
		if (!strcasecmp(word, names[command]))
			return command;
	return CONTROL_NOTHING;
}

enum control_command control_next(struct control *control)
{
	while (control->pending_length) {
		char *line = control->pending;
		size_t length = strcspn(line, "\r\n");

		line[length] = '\0';
		for (size_t end = length;
		     end && length < control->pending_length && line[end - 1] == ' '; end--)
			line[end - 1] = '\0';

		/* Like perf, take a whole command without its newline. */
		enum control_command command = command_named(line);

		if (!command && length == control->pending_length &&
		    length < sizeof(control->pending) - 1)
			break;
		if (!command && length) {
			note("--control takes enable, disable, stop and ping, not '%s'", line);
			command = CONTROL_PING; /* the sender may be waiting for an answer */
		}
		length = MIN(length + 1, control->pending_length);
		control->pending_length -= length;
		memmove(line, line + length, control->pending_length + 1);
		if (command)
			return command;
	}
	return CONTROL_NOTHING;
}

/* perf sends the terminating NUL too, and its clients read five bytes. */
struct tally_error *control_acknowledge(const struct control *control)
{
	static const char answer[] = "ack\n";
	int code =
		control->ack_fd < 0 ? 0 : file_write_all(control->ack_fd, answer, sizeof(answer));

	/* A sender who does not listen is no reason to lose the count. */
	if (!code || code == EAGAIN || code == EPIPE)
		return NULL;
	return error_system(code, "cannot acknowledge a --control command");
}

void control_close(struct control *control)
{
	if (!control->owns_fds)
		return;
	close_fd(&control->fd);
	close_fd(&control->ack_fd);
}
