/* The text of a probe. It is read from the right, since an event's name may hold dashes. */
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "profile/probe/probe.h"

#define FORM "a probe is EVENT-MODE[-MASK]-PERIOD, such as branches-user-100000"

enum {
	PROBE_LIMIT = 256,
	PROBE_TEXT_LIMIT = 1024,
};

const char *const probe_mode_names[PROBE_MODE_COUNT] = { "user", "kernel", "all" };

static const char prefix[] = "cpc:::";

/* Takes the last field off `rest`. False if that is all there is. */
static bool take_field(const struct probe *probe, struct probe_part *rest, struct probe_part *field)
{
	const char *text = probe->name + rest->offset, *dash = memrchr(text, '-', rest->length);

	if (!dash)
		return false;
	field->offset = dash + 1 - probe->name;
	field->length = rest->offset + rest->length - field->offset;
	rest->length = dash - text;
	return true;
}

static bool read_mode(struct probe *probe, struct probe_part field)
{
	for (enum probe_mode mode = 0; mode < PROBE_MODE_COUNT; mode++) {
		if (strlen(probe_mode_names[mode]) == field.length &&
		    !strncasecmp(probe->name + field.offset, probe_mode_names[mode],
				 field.length)) {
			probe->mode = mode;
			return true;
		}
	}
	return false;
}

static bool read_hex(const struct probe *probe, struct probe_part field, uint64_t *value)
{
	const char *text = probe->name + field.offset;
	size_t skip = field.length > 2 && !strncasecmp(text, "0x", 2) ? 2 : 0;

	return parse_digits(text + skip, field.length - skip, 16, value);
}

static struct tally_error *wrong_part(const struct probe *probe, struct probe_part part,
				      const char *what, const char *remedy)
{
	struct tally_error *error =
		part.length ? error_input("'%.*s' is no %s for a probe", (int)part.length,
					  probe->name + part.offset, what)
			    : error_input("the probe '%s' has no %s", probe->name, what);

	return probe_blame(probe, part, error_with_remedy(error, "%s", remedy));
}

static struct tally_error *read_period(struct probe *probe, struct probe_part field)
{
	const char *text = probe->name + field.offset;

	if (!parse_digits(text, field.length, 10, &probe->period) || probe->period > INT64_MAX)
		return wrong_part(probe, field, "period", "give a decimal number below 2^63");
	if (probe->period)
		return NULL;
	return probe_blame(probe, field,
			   error_with_remedy(error_input("a probe's period cannot be 0"),
					     "it fires once in every PERIOD events"));
}

/* `rest` ends with MODE or MODE-MASK, which are taken off it. */
static struct tally_error *read_mode_and_mask(struct probe *probe, struct probe_part *rest)
{
	static const char modes[] = "the modes are user, kernel and all";
	struct probe_part last, before;

	if (!take_field(probe, rest, &last))
		return read_mode(probe, *rest)
			       ? wrong_part(probe, (struct probe_part){ rest->offset }, "event",
					    FORM)
			       : wrong_part(probe,
					    (struct probe_part){ rest->offset + rest->length },
					    "mode", FORM);
	if (read_mode(probe, last))
		return NULL;

	bool is_mask = read_hex(probe, last, &probe->mask);

	if (!take_field(probe, rest, &before))
		return wrong_part(probe, last, "mode", modes);
	if (!read_mode(probe, before))
		return wrong_part(probe, is_mask ? before : last, "mode", modes);
	if (!last.length)
		return wrong_part(
			probe,
			(struct probe_part){ last.offset, strlen(probe->name) - last.offset },
			"period", "give a decimal number from 1 up");
	probe->mask_text = last;
	return is_mask ? NULL : wrong_part(probe, last, "mask", "give it in hex, such as 0x4f");
}

static struct tally_error *parse_probe(struct probe *probe)
{
	size_t length = strlen(probe->name);
	size_t skip = strncasecmp(probe->name, prefix, strlen(prefix)) ? 0 : strlen(prefix);
	struct probe_part rest = { skip, length - skip }, period;

	if (!take_field(probe, &rest, &period))
		return probe_blame(
			probe, rest,
			error_with_remedy(error_input("the probe '%s' has no mode and no "
						      "period",
						      probe->name),
					  FORM "; a command comes after --"));
	if (read_mode(probe, period))
		return wrong_part(probe, (struct probe_part){ length }, "period", FORM);
	TRY(read_mode_and_mask(probe, &rest));
	TRY(read_period(probe, period));
	probe->event = rest;
	return rest.length ? NULL : wrong_part(probe, rest, "event", FORM);
}

/* Commas between the slashes of cpu/event=1,umask=2/ belong to the event. */
static size_t probe_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || text[length] != ','); length++)
		in_terms ^= text[length] == '/';
	return length;
}

struct tally_error *probes_parse(probe_list *probes, const char *text, struct arena *arena)
{
	for (;; text++) {
		size_t length = probe_length(text);

		if (probes->count == PROBE_LIMIT || length > PROBE_TEXT_LIMIT)
			return error_input("cpc takes at most %d probes, of %d bytes each",
					   PROBE_LIMIT, PROBE_TEXT_LIMIT);

		struct probe probe = { .name = arena_strndup(arena, text, length) };

		TRY(probe.name ? parse_probe(&probe) : error_no_memory());
		TRY(array_push(probes, probe));
		text += length;
		if (!*text)
			return NULL;
	}
}
