/* A reading's status in words. */
#pragma once

#include <tally/reading.h>

#include "base/text.h"

/* What stands in for a missing value, such as "<not supported>"; NULL if there is a value. */
const char *reading_placeholder(const struct tally_reading *reading);

/* Appends what a reader must be told, such as "emulated, user space only"; often nothing. */
void reading_remark(const struct tally_reading *reading, struct text *out);
