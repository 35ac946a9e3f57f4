/* Reading a text file that lists a symbol a line. Its lines are cut up in place. */
#pragma once

#include "symbol/image.h"

/* Fills the image's `listing`. A file that cannot be used gives a warning and no text. */
MUST_CHECK struct tally_error *listing_read(struct image *image, const char *path);

/* The next line, without the space around it; NULL after the last. */
char *listing_next_line(char **rest);

/* The next word of a line, with the space after it skipped; "" after the last. */
char *listing_next_word(char **line);

/* The same for a word that must be a number in hex, with or without 0x. */
bool listing_next_hex(char **line, uint64_t *value);
