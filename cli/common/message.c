#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

/* How much of a long event string is shown on each side of the fault. */
enum {
	CONTEXT_BYTES = 48,
	MARK_LIMIT = 96
};

/* Appends `length` bytes, escaped, and returns the columns they take. */
static size_t append_excerpt(struct text *out, const char *bytes, size_t length)
{
	char excerpt[MARK_LIMIT + 1];
	size_t start = out->length;

	snprintf(excerpt, sizeof(excerpt), "%.*s", (int)length, bytes);
	escape_printable(out, excerpt);
	return printable_width(text_string(out) + start);
}

static void append_position(struct text *out, const char *source, size_t offset, size_t length)
{
	size_t before = MIN(offset, CONTEXT_BYTES),
	       marked = strnlen(source + offset, MIN(length, MARK_LIMIT));
	const char *rest = source + offset + marked;
	size_t after = strnlen(rest, CONTEXT_BYTES);
	const char *opening = before < offset ? "  ..." : "  ";

	text_append_string(out, opening);

	size_t indent = strlen(opening) + append_excerpt(out, source + offset - before, before);
	size_t marks = append_excerpt(out, source + offset, marked);

	append_excerpt(out, rest, after);
	text_append_string(out, rest[after] ? "...\n" : "\n");
	text_append_repeated(out, ' ', indent);
	text_append_repeated(out, '^', MAX(marks, 1));
}

static void print_line(struct text *line)
{
	text_append_char(line, '\n');
	fputs(line->failed ? "tally: out of memory\n" : line->bytes, stderr);
}

bool is_called_perf(void)
{
	return !strcmp(program_invocation_short_name, "perf");
}

const char *soft_hint_for(const char *advice)
{
	return advice && strstr(advice, "--soft") && is_called_perf()
		       ? "; through the perf link, TALLY_SOURCE=soft does what --soft does"
		       : "";
}

int report_error(struct tally_error *error)
{
	AUTO_TEXT struct text out = { 0 };
	size_t offset, length;

	if (!error)
		return 0;

	const char *remedy = tally_error_remedy(error);
	bool positioned = tally_error_position(error, &offset, &length);
	bool bad_input = tally_error_get_kind(error) == TALLY_ERROR_INPUT;

	text_append_string(&out, "tally: ");
	escape_printable(&out, tally_error_message(error));
	if (positioned) {
		text_append_char(&out, '\n');
		append_position(&out, error_source(error), offset, length);
	}
	if (remedy) {
		text_append_string(&out, positioned ? " " : "\n  ");
		escape_printable(&out, remedy);
		text_append_string(&out, soft_hint_for(remedy));
	}
	print_line(&out);
	tally_error_free(error);
	return bad_input ? EXIT_USAGE : EXIT_OWN_FAILURE;
}

void note(const char *format, ...)
{
	AUTO_TEXT struct text out = { 0 };
	va_list arguments;
	char *message;

	va_start(arguments, format);
	out.failed = vasprintf(&message, format, arguments) < 0;
	va_end(arguments);
	if (!out.failed) {
		text_append_string(&out, "tally: ");
		escape_printable(&out, message);
		free(message);
	}
	print_line(&out);
}

int finish_stdout(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return 0;
	return report_error(error_system(errno, "cannot write to standard output"));
}

bool is_fancy_terminal(int fd)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(no_color && *no_color) && terminal && strcmp(terminal, "dumb") && isatty(fd);
}
