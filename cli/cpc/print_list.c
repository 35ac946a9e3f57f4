/* tally cpc -l. */
#include "base/escape.h"
#include "cpc/print.h"
#include "output/json.h"

enum {
	NAME_COLUMN = 52
};

static const char *source_name(const struct available_probe *probe)
{
	return probe->is_emulated ? "soft" : "kernel";
}

static void put_line(void *context, const struct available_probe *probe)
{
	struct text *out = context;
	size_t start = out->length;

	escape_printable(out, probe->name);
	text_align_left(out, start, NAME_COLUMN);
	text_printf(out, " %s%s\n", source_name(probe), probe->is_modelled ? "  # modelled" : "");
}

static void put_object(void *json, const struct available_probe *probe)
{
	json_begin_object(json, NULL);
	json_put_string(json, "name", probe->name);
	json_put_string(json, "event", probe->event);
	json_put_string(json, "mode", probe_mode_names[probe->mode]);
	json_put_string(json, "source", source_name(probe));
	if (probe->is_modelled)
		json_put_bool(json, "modelled", true);
	json_end_object(json);
}

struct tally_error *print_available_probes(const struct probe_search *search, bool as_json,
					   struct text *out)
{
	struct json json = { out };

	if (!as_json)
		return probes_each_available(search, put_line, out);
	json_begin_object(&json, NULL);
	json_begin_array(&json, "probes");
	TRY(probes_each_available(search, put_object, &json));
	json_end_array(&json);
	json_end_object(&json);
	return NULL;
}
