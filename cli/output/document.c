#include "output/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

static void escape_markdown(struct text *out, const char *printable)
{
	for (const char *at = printable; *at; at++) {
		/* "://" and "@" would start links. */
		bool is_markup = strchr("\\`*_[]<>|&~#$@", *at) || !strncmp(at, "://", 3);

		if (is_markup)
			text_append_char(out, '\\');
		text_append_char(out, *at);
	}
}

static PRINTF_LIKE(3, 0) void append_escaped(const struct document *document, struct text *out,
					     const char *format, va_list arguments)
{
	AUTO_TEXT struct text printable = { 0 };
	char *raw;

	if (vasprintf(&raw, format, arguments) < 0) {
		out->failed = true;
		return;
	}
	escape_printable(&printable, raw);
	free(raw);
	out->failed |= printable.failed;
	if (document->markdown)
		escape_markdown(out, text_string(&printable));
	else
		text_append_string(out, text_string(&printable));
}

void document_line(struct document *document, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append_escaped(document, document->out, format, arguments);
	va_end(arguments);
	text_append_string(document->out, document->markdown ? "  \n" : "\n");
}

void document_break(struct document *document)
{
	const struct text *out = document->out;

	if (out->length > 1 && strcmp(text_string(out) + out->length - 2, "\n\n"))
		text_append_char(document->out, '\n');
}

void document_begin_table(struct document *document, const char *alignment)
{
	document_break(document);
	document->alignment = alignment;
}

void document_cell(struct document *document, const char *format, ...)
{
	AUTO_TEXT struct text cell = { 0 };
	va_list arguments;

	va_start(arguments, format);
	append_escaped(document, &cell, format, arguments);
	va_end(arguments);
	if (cell.failed || error_discard(array_push(&document->cells, cell.bytes)))
		document->out->failed = true;
	else
		cell = (struct text){ 0 };
}

void document_end_row(struct document *document)
{
	while (!document->out->failed && document->cells.count % strlen(document->alignment))
		document_cell(document, "%s", "");
}

static void append_row(struct document *document, char *const *cells, const size_t *widths)
{
	struct text *out = document->out;

	for (size_t i = 0; document->alignment[i]; i++) {
		size_t padding = widths[i] - printable_width(cells[i] ?: "");
		bool right = document->alignment[i] == 'r';

		text_append_string(out, document->markdown ? "| " : "  ");
		text_append_repeated(out, ' ', right ? padding : 0);
		text_append_string(out, cells[i] ?: "");
		text_append_repeated(out, ' ', (right ? 0 : padding) + document->markdown);
	}
	while (!document->markdown && out->length && out->bytes[out->length - 1] == ' ')
		text_truncate(out, out->length - 1);
	text_append_string(out, document->markdown ? "|\n" : "\n");
}

static void append_rule(struct document *document, const size_t *widths)
{
	for (size_t i = 0; document->alignment[i]; i++) {
		text_append_char(document->out, '|');
		text_append_repeated(document->out, '-', widths[i] + 1);
		text_append_char(document->out, document->alignment[i] == 'r' ? ':' : '-');
	}
	text_append_string(document->out, "|\n");
}

void document_end_table(struct document *document)
{
	size_t columns = strlen(document->alignment), widths[DOCUMENT_COLUMN_LIMIT] = { 0 };

	for (size_t i = 0; i < document->cells.count; i++)
		widths[i % columns] =
			MAX(widths[i % columns], printable_width(document->cells.items[i] ?: ""));
	for (size_t first = 0; first + columns <= document->cells.count; first += columns) {
		append_row(document, document->cells.items + first, widths);
		if (document->markdown && !first)
			append_rule(document, widths);
	}
	array_for_each(cell, &document->cells)
		free(*cell);
	array_free(&document->cells);
	document_break(document);
}
