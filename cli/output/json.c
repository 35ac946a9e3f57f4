#include "output/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/escape.h"

static void begin_value(struct json *json, const char *key)
{
	if (json->after_value && json->depth)
		text_append_char(json->out, ',');
	json->after_value = true;
	if (!key)
		return;
	escape_json(json->out, key);
	text_append_char(json->out, ':');
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	text_append_char(json->out, bracket);
	json->depth++;
	json->after_value = false;
}

static void end_container(struct json *json, char bracket)
{
	text_append_char(json->out, bracket);
	json->after_value = true;
	if (!--json->depth)
		text_append_char(json->out, '\n');
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_put_string(struct json *json, const char *key, const char *value)
{
	begin_value(json, key);
	if (value)
		escape_json(json->out, value);
	else
		text_append_string(json->out, "null");
}

void json_put_unsigned(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	text_append_decimal(json->out, value);
}

void json_put_signed(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	text_printf(json->out, "%" PRId64, value);
}

void json_put_hex(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	text_printf(json->out, "\"0x%" PRIx64 "\"", value);
}

void json_put_real(struct json *json, const char *key, double value)
{
	char digits[32];

	/* The short form where it reads back the same: 1e-06, not 9.9999999999999995e-07. */
	snprintf(digits, sizeof(digits), "%.15g", value);
	if (strtod(digits, NULL) != value)
		snprintf(digits, sizeof(digits), "%.17g", value);
	begin_value(json, key);
	text_append_string(json->out, isfinite(value) ? digits : "null");
}

void json_put_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	text_append_string(json->out, value ? "true" : "false");
}
