#include "trial/function_report.h"

#include "trial/numeral.h"

enum {
	ROW_LIMIT = 15
};

static void show_counts(struct page *page, uint64_t before, uint64_t after)
{
	page_cell(page, "%s", numeral_difference(before, after).text);
	page_cell(page, "%s", numeral_count(before).text);
	page_cell(page, "%s", numeral_count(after).text);
}

void show_function_changes(struct page *page, const struct function_changes *changes)
{
	static const char *const headings[] = { "instructions", "before", "after", "function" };
	size_t shown = changes->list.count > ROW_LIMIT + 1 ? ROW_LIMIT : changes->list.count;
	struct function_change rest = { 0 };

	if (changes->estimated)
		page_line(page,
			  "By function, estimated from samples; small differences are noise:");
	if (!changes->list.count) {
		page_line(page, "No function gained or lost instructions.");
		return;
	}
	page_begin_table(page, "rrrl");
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		page_cell(page, "%s", headings[i]);
	for (size_t i = 0; i < shown; i++) {
		show_counts(page, changes->list.items[i].before, changes->list.items[i].after);
		page_cell(page, "%s", changes->list.items[i].name);
	}
	for (size_t i = shown; i < changes->list.count; i++) {
		rest.before += changes->list.items[i].before;
		rest.after += changes->list.items[i].after;
	}
	if (shown < changes->list.count) {
		show_counts(page, rest.before, rest.after);
		page_cell(page, "(%zu more; --json has them all)", changes->list.count - shown);
	}
	page_end_table(page);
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
