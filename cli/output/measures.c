#include "output/measures.h"

#include "event/geometry.h"
#include "output/numeral.h"

enum {
	ROW_LIMIT = 15
};

static void show_counts(struct document *document, uint64_t before, uint64_t after)
{
	document_cell(document, "%s", numeral_difference(before, after).text);
	document_cell(document, "%s", numeral_count(before).text);
	document_cell(document, "%s", numeral_count(after).text);
}

void show_function_changes(struct document *document, const struct gauge *gauge,
			   const struct function_changes *changes)
{
	static const char *const headings[] = { "before", "after", "function" };
	const char *event = gauge ? gauge->name : "instructions";
	const char *mark = gauge && gauge->modelled ? " (modelled)" : "";
	size_t shown = changes->list.count > ROW_LIMIT + 1 ? ROW_LIMIT : changes->list.count;
	struct function_change rest = { 0 };

	if (changes->estimated)
		document_line(document,
			      "By function, estimated from samples; small differences are noise:");
	if (!changes->list.count) {
		document_line(document, "No function gained or lost %s%s.", event, mark);
		return;
	}
	document_begin_table(document, "rrrl");
	document_cell(document, "%s%s", event, mark);
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		document_cell(document, "%s", headings[i]);
	for (size_t i = 0; i < shown; i++) {
		show_counts(document, changes->list.items[i].before, changes->list.items[i].after);
		document_cell(document, "%s", changes->list.items[i].name);
	}
	for (size_t i = shown; i < changes->list.count; i++) {
		rest.before += changes->list.items[i].before;
		rest.after += changes->list.items[i].after;
	}
	if (shown < changes->list.count) {
		show_counts(document, rest.before, rest.after);
		document_cell(document, "(%zu more; --json has them all)",
			      changes->list.count - shown);
	}
	document_end_table(document);
}

void json_put_function_changes(struct json *json, const struct function_changes *changes)
{
	json_put_bool(json, "functions_estimated", changes->estimated);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < changes->list.count; i++) {
		const struct function_change *change = &changes->list.items[i];

		json_begin_object(json, NULL);
		json_put_string(json, "name", change->name);
		json_put_unsigned(json, "before", change->before);
		json_put_unsigned(json, "after", change->after);
		json_put_signed(json, "difference", (int64_t)(change->after - change->before));
		json_end_object(json);
	}
	json_end_array(json);
}

void json_put_gauge(struct json *json, const struct gauge *gauge)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "",
		[UNIT_NANOSECONDS] = "ns",
		[UNIT_BYTES] = "bytes",
	};

	json_put_string(json, "name", gauge->name);
	json_put_string(json, "unit", units[gauge->unit]);
	json_put_string(json, "source", gauge_source_name(gauge->source));
	json_put_bool(json, "user_only", gauge->user_only);
	json_put_bool(json, "estimated", gauge->estimated);
	if (gauge->modelled)
		json_put_bool(json, "modelled", true);
}

void show_model(struct document *document, const struct model_setup *model)
{
	AUTO_TEXT struct text options = { 0 };

	if (!model->version)
		return;
	cache_options_format(model, NULL, &options);
	document->out->failed |= options.failed;
	document_line(document, "The model is version %u, with%s.", model->version,
		      text_string(&options));
}

void json_put_model(struct json *json, const struct model_setup *model)
{
	if (!model->version)
		return;
	json_begin_object(json, "model");
	json_put_unsigned(json, "version", model->version);
	for (enum cache_level level = 0; level < CACHE_LEVEL_COUNT; level++)
		json_put_string(json, cache_level_name(level),
				cache_shape_spell(model->caches[level]).text);
	json_end_object(json);
}
