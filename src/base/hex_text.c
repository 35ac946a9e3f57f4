#include "base/hex_text.h"

#include <string.h>
#include <strings.h>

#include "base/number.h"

#define BLANK " \t"
#define SEPARATORS BLANK ",;:-\"'"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
	OD_OFFSET_DIGITS = 7, /* od counts in octal */
	HALF_ROW = 8,         /* after which hexdump -C leaves a gap */
};

struct decoder {
	struct text *bytes;
	size_t limit;
	size_t row_start; /* of the last line that had bytes */
	bool is_dump;     /* each line starts with its offset */
	bool repeats;     /* a line of just * came before this one */
};

static struct tally_error *add_byte(struct decoder *decoder, char byte)
{
	if (decoder->bytes->length == decoder->limit)
		return error_input("more than the limit of %zu bytes", decoder->limit);
	text_append_char(decoder->bytes, byte);
	return text_check(decoder->bytes);
}

static struct tally_error *add_word(struct decoder *decoder, const char *word, size_t length)
{
	size_t start = length > 2 && !strncasecmp(word, "0x", 2) ? 2 : 0;
	size_t step = start && length == 3 ? 1 : 2;
	uint64_t byte;

	if (strspn(word + start, HEX_DIGITS) != length - start)
		return error_with_remedy(
			error_input("'%.*s' is not hex", (int)MIN(length, 40), word),
			"give the buffer as binary or as pairs of hex digits; put # before a "
			"comment");
	if ((length - start) % step)
		return error_with_remedy(
			error_input("'%.*s' has an odd number of digits", (int)MIN(length, 40),
				    word),
			"write two digits for each byte, as xxd or hexdump -C does");
	for (size_t i = start; i < length && parse_digits(word + i, step, 16, &byte); i += step)
		TRY(add_byte(decoder, (char)byte));
	return NULL;
}

static struct tally_error *decode_plain(struct decoder *decoder, const char *line)
{
	while (*(line += strspn(line, SEPARATORS)) && *line != '#') {
		size_t length = strcspn(line, SEPARATORS "#");

		TRY(add_word(decoder, line, length));
		line += length;
	}
	return NULL;
}

/* An offset of zero, then a colon or single bytes. */
static bool starts_dump(const char *line)
{
	size_t zeroes = strspn(line, "0"), gap = strspn(line + zeroes, BLANK);

	if (zeroes >= 4 && line[zeroes] == ':')
		return strspn(line + zeroes + 1, BLANK);
	return zeroes >= 6 && gap && strspn(line + zeroes + gap, HEX_DIGITS) == 2;
}

static struct tally_error *seek_offset(struct decoder *decoder, const char *line, size_t digits)
{
	size_t row = decoder->bytes->length - decoder->row_start;
	uint64_t offset = 0;

	if (!parse_digits(line, digits, 16, &offset))
		return error_input("a line of the dump does not start with an offset");
	if (digits == OD_OFFSET_DIGITS && line[digits] != ':')
		offset = strtoull(line, NULL, 8);
	while (decoder->repeats && row && decoder->bytes->length < offset)
		TRY(add_byte(decoder, decoder->bytes->bytes[decoder->bytes->length - row]));
	decoder->repeats = false;
	if (offset == decoder->bytes->length)
		return NULL;
	return error_with_remedy(error_input("the offset is %.*s, but %zu bytes come before it",
					     (int)digits, line, decoder->bytes->length),
				 "a line is missing or damaged: dump the buffer again");
}

/* The bytes end where a wider gap sets off the same bytes as characters. */
static struct tally_error *decode_row(struct decoder *decoder, const char *line)
{
	size_t length = strspn(line, HEX_DIGITS);

	if (*line == '*') {
		decoder->repeats = true;
		return NULL;
	}
	TRY(seek_offset(decoder, line, length));
	decoder->row_start = decoder->bytes->length;
	for (line += length + (line[length] == ':');; line += length) {
		size_t gap = strspn(line, BLANK),
		       taken = decoder->bytes->length - decoder->row_start;
		bool mid_row = gap == 2 && taken == HALF_ROW && length == 2;

		line += gap;
		length = strcspn(line, BLANK);
		if (!length || strchr("|>#", *line) ||
		    (taken && gap > 1 && !(mid_row && length == 2)))
			return NULL;
		TRY(add_word(decoder, line, length));
	}
}

struct tally_error *hex_text_decode(const char *name, const char *text, size_t limit,
				    struct text *bytes)
{
	struct decoder decoder = { bytes, limit };
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	if (!copy)
		return error_no_memory();
	/* Text copied from a web page or a mail has these for spaces. */
	for (char *from = copy, *to = copy; (*to = *from); from++, to++)
		if (!strncmp(from, NO_BREAK_SPACE, 2))
			*to = ' ', from++;
	for (size_t number = 1; rest; number++) {
		const char *line = strsep(&rest, "\n");

		line += strspn(line, BLANK);
		if (!*line || *line == '#')
			continue;
		decoder.is_dump |= !bytes->length && starts_dump(line);

		struct tally_error *error =
			decoder.is_dump ? decode_row(&decoder, line) : decode_plain(&decoder, line);

		if (error)
			return error_with_context(error, "%s:%zu", name, number);
	}
	return NULL;
}
