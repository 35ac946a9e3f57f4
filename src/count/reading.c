#include "count/reading.h"

void reading_remark(const struct tally_reading *reading, struct text *out)
{
	size_t start = out->length;

	if (reading->flags & TALLY_EMULATED)
		text_append_string(out, reading->flags & TALLY_MODELLED ? "modelled" : "emulated");
	if (reading->flags & TALLY_USER_ONLY)
		text_printf(out, "%suser space only", out->length > start ? ", " : "");
	if (reading->note && reading->status != TALLY_NOT_SUPPORTED)
		text_printf(out, "%s%s%s", out->length > start ? "; " : "",
			    reading->status == TALLY_PARTIAL ? "partial: " : "", reading->note);
}

const char *reading_placeholder(const struct tally_reading *reading)
{
	switch (reading->status) {
	case TALLY_IMPLAUSIBLE:
		return "<implausible>";
	case TALLY_NOT_COUNTED:
		return "<not counted>";
	case TALLY_NOT_SUPPORTED:
		return "<not supported>";
	case TALLY_NOT_PERMITTED:
		return "<not permitted>";
	default:
		return NULL;
	}
}
