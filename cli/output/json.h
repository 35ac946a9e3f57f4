/*
 * Writes JSON as it goes, without building a tree or loading a library. `key` is NULL for the
 * elements of an array and for the outermost value, which ends with a newline.
 */
#pragma once

#include "base/text.h"

struct json {
	struct text *out;
	unsigned depth;
	bool after_value;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_put_string(struct json *json, const char *key, const char *value); /* NULL is null */
void json_put_unsigned(struct json *json, const char *key, uint64_t value);
void json_put_signed(struct json *json, const char *key, int64_t value);
void json_put_hex(struct json *json, const char *key, uint64_t value); /* as a string, "0x1f" */
void json_put_real(struct json *json, const char *key, double value);  /* null unless finite */
void json_put_bool(struct json *json, const char *key, bool value);
