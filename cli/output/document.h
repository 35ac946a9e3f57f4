/*
 * A report of lines and tables, for a terminal or as Markdown. Whatever is put in stays text.
 * A lack of memory shows in text_check() of the output.
 */
#pragma once

#include "base/array.h"
#include "base/text.h"

enum {
	DOCUMENT_COLUMN_LIMIT = 8
};

struct document {
	struct text *out;
	bool markdown;
	const char *alignment; /* of the open table: 'l' or 'r' for each column */
	ARRAY(char *) cells;
};

void document_line(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);

/* Starts a new paragraph. */
void document_break(struct document *document);

/* Cells fill the table row by row; the first row holds the headings. */
void document_begin_table(struct document *document, const char *alignment);
void document_cell(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
void document_end_row(struct document *document); /* leaves the rest of the row empty */
void document_end_table(struct document *document);
