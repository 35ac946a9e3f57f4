#include "recording/default_input.h"

#include <poll.h>
#include <sys/stat.h>

#include "common/message.h"

#define DEFAULT_INPUT "perf.data"

enum {
	PIPE_PATIENCE_MS = 2000
};

const char *default_recording(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	if (fstat(STDIN_FILENO, &status) || !S_ISFIFO(status.st_mode))
		return DEFAULT_INPUT;
	if (!poll(&input, 1, access(DEFAULT_INPUT, F_OK) ? -1 : PIPE_PATIENCE_MS))
		note("reading " DEFAULT_INPUT
		     ", since standard input is silent; -i - waits for it");
	return input.revents & POLLIN ? "-" : DEFAULT_INPUT;
}
