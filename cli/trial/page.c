#include "trial/page.h"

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

static PRINTF_LIKE(3, 0) void append_escaped(const struct page *page, struct text *out,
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
	if (page->markdown)
		escape_markdown(out, text_string(&printable));
	else
		text_append_string(out, text_string(&printable));
}

void page_line(struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append_escaped(page, page->out, format, arguments);
	va_end(arguments);
	text_append_string(page->out, page->markdown ? "  \n" : "\n");
}

void page_break(struct page *page)
{
	const struct text *out = page->out;

	if (out->length > 1 && strcmp(text_string(out) + out->length - 2, "\n\n"))
		text_append_char(page->out, '\n');
}

void page_begin_table(struct page *page, const char *alignment)
{
	page_break(page);
	page->alignment = alignment;
}

void page_cell(struct page *page, const char *format, ...)
{
	AUTO_TEXT struct text cell = { 0 };
	va_list arguments;

	va_start(arguments, format);
	append_escaped(page, &cell, format, arguments);
	va_end(arguments);
	if (cell.failed || error_discard(array_push(&page->cells, cell.bytes)))
		page->out->failed = true;
	else
		cell = (struct text){ 0 };
}

void page_end_row(struct page *page)
{
	while (!page->out->failed && page->cells.count % strlen(page->alignment))
		page_cell(page, "%s", "");
}

static size_t width_of(const char *cell)
{
	size_t characters = 0;

	for (; cell && *cell; cell++)
		characters += (*cell & 0xc0) != 0x80;
	return characters;
}

static void append_row(struct page *page, char *const *cells, const size_t *widths)
{
	struct text *out = page->out;

	for (size_t i = 0; page->alignment[i]; i++) {
		size_t padding = widths[i] - width_of(cells[i]);
		bool right = page->alignment[i] == 'r';

		text_append_string(out, page->markdown ? "| " : "  ");
		text_append_repeated(out, ' ', right ? padding : 0);
		text_append_string(out, cells[i] ?: "");
		text_append_repeated(out, ' ', (right ? 0 : padding) + page->markdown);
	}
	while (!page->markdown && out->length && out->bytes[out->length - 1] == ' ')
		text_truncate(out, out->length - 1);
	text_append_string(out, page->markdown ? "|\n" : "\n");
}

static void append_rule(struct page *page, const size_t *widths)
{
	for (size_t i = 0; page->alignment[i]; i++) {
		text_append_char(page->out, '|');
		text_append_repeated(page->out, '-', widths[i] + 1);
		text_append_char(page->out, page->alignment[i] == 'r' ? ':' : '-');
	}
	text_append_string(page->out, "|\n");
}

void page_end_table(struct page *page)
{
	size_t columns = strlen(page->alignment), widths[PAGE_COLUMN_LIMIT] = { 0 };

	for (size_t i = 0; i < page->cells.count; i++)
		widths[i % columns] = MAX(widths[i % columns], width_of(page->cells.items[i]));
	for (size_t first = 0; first + columns <= page->cells.count; first += columns) {
		append_row(page, page->cells.items + first, widths);
		if (page->markdown && !first)
			append_rule(page, widths);
	}
	array_for_each(cell, &page->cells)
		free(*cell);
	array_free(&page->cells);
	page_break(page);
}
