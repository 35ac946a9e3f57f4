/*
 * A report of lines and tables, for a terminal or as Markdown. Whatever is put in stays text.
 * A lack of memory shows in text_check() of the output.
 */
#pragma once

#include "base/array.h"
#include "base/text.h"

enum {
	PAGE_COLUMN_LIMIT = 8
};

struct page {
	struct text *out;
	bool markdown;
	const char *alignment; /* of the open table: 'l' or 'r' for each column */
	ARRAY(char *) cells;
};

void page_line(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);

/* Starts a new paragraph. */
void page_break(struct page *page);

/* Cells fill the table row by row; the first row holds the headings. */
void page_begin_table(struct page *page, const char *alignment);
void page_cell(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
void page_end_row(struct page *page); /* leaves the rest of the row empty */
void page_end_table(struct page *page);
