#include "measure/streams.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/escape.h"

enum {
	SHOWN_BYTES = 1024,
	EXIT_CANNOT_REDIRECT = 125,
};

struct tally_error *streams_open(struct run_streams *streams, bool passes_input, bool show_output)
{
	struct stat input;
	bool is_file = !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode);

	streams->input_start = is_file ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
	streams->passes_input = passes_input || is_file;
	streams->null = fopen("/dev/null", "r+e");
	if (!streams->null)
		return error_system(errno, "cannot open /dev/null");
	if (show_output)
		return NULL;

	int errors = memfd_create("stderr", MFD_CLOEXEC);

	streams->errors = errors < 0 ? NULL : fdopen(errors, "r+");
	if (streams->errors)
		return NULL;

	int code = errno;

	close_fd(&errors);
	return error_with_remedy(error_system(code, "cannot keep the command's messages"),
				 "--show-output does without");
}

struct tally_error *streams_rewind(struct run_streams *streams)
{
	int errors = streams->errors ? fileno(streams->errors) : -1;

	if (streams->input_start >= 0 && lseek(STDIN_FILENO, streams->input_start, SEEK_SET) < 0)
		return error_system(errno, "cannot rewind standard input");
	if (errors >= 0 && (ftruncate(errors, 0) || lseek(errors, 0, SEEK_SET) < 0))
		return error_system(errno, "cannot discard the command's messages");
	return NULL;
}

struct tally_error *streams_check(const struct run_streams *streams)
{
	struct rlimit limit;
	struct stat errors;

	if (!streams->errors || getrlimit(RLIMIT_FSIZE, &limit) ||
	    fstat(fileno(streams->errors), &errors) ||
	    (rlim_t)errors.st_size < MAX(limit.rlim_cur, 1))
		return NULL;
	return error_with_remedy(error_system(EFBIG, "cannot keep the command's messages"),
				 "raise the limit of 'ulimit -f', or give --show-output");
}

static void replace(int fd, FILE *file)
{
	if (dup2(fileno(file), fd) < 0)
		_exit(EXIT_CANNOT_REDIRECT);
}

void streams_redirect(void *context)
{
	const struct run_streams *streams = context;

	if (!streams->passes_input)
		replace(STDIN_FILENO, streams->null);
	if (streams->errors) {
		replace(STDOUT_FILENO, streams->null);
		replace(STDERR_FILENO, streams->errors);
	}
}

void streams_failure_messages(const struct run_streams *streams, struct text *out)
{
	if (!streams->errors || !streams->failed)
		return;

	int fd = fileno(streams->errors);
	char tail[SHOWN_BYTES + 1] = "", *rest;
	off_t start = MAX(lseek(fd, 0, SEEK_END) - SHOWN_BYTES, 0);

	if (pread(fd, tail, SHOWN_BYTES, start) <= 0)
		return;
	text_append_string(out, start ? "..." : "");
	for (char *line = strtok_r(tail, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		escape_printable(out, line);
		text_append_char(out, '\n');
	}
}

void streams_close(struct run_streams *streams)
{
	if (streams->errors)
		fclose(streams->errors);
	if (streams->null)
		fclose(streams->null);
	*streams = (struct run_streams){ 0 };
}
