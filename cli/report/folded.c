/* --folded: a line for each distinct stack, as flame graph tools read them. */
#include "base/escape.h"
#include "report/report.h"

/* A semicolon would start another frame. */
static void append_label(struct text *out, const char *label)
{
	size_t start = out->length;

	escape_printable(out, label);
	for (size_t i = start; i < out->length; i++)
		if (out->bytes[i] == ';')
			out->bytes[i] = ':';
}

void append_folded_path(struct text *out, const struct profile *profile,
			const struct call_tree *tree, uint32_t node, bool by_label)
{
	const struct frame *frame = profile_frame(profile, tree->nodes.items[node].frame);

	if (tree->nodes.items[node].parent) {
		append_folded_path(out, profile, tree, tree->nodes.items[node].parent, by_label);
		text_append_char(out, ';');
	}
	append_label(out, by_label ? frame->label : frame->name);
}

/* The node after this one, depth first; 0 at the end. */
static uint32_t next_node(const struct call_tree *tree, uint32_t node)
{
	if (tree->nodes.items[node].first_child)
		return tree->nodes.items[node].first_child;
	while (node && !tree->nodes.items[node].next_sibling)
		node = tree->nodes.items[node].parent;
	return tree->nodes.items[node].next_sibling;
}

static struct tally_error *print_event(struct sink *sink, const struct report *report, size_t event,
				       bool with_name)
{
	AUTO_ARRAY call_paths paths = { 0 };
	AUTO_CALL_TREE struct call_tree tree = { 0 };

	TRY(call_paths_of_event(&paths, &report->profile, event));
	TRY(call_tree_build(&tree, &report->profile, &paths,
			    (struct tree_shape){ .by_label = true }));
	for (uint32_t node = 0; (node = next_node(&tree, node));) {
		struct weight weight = tree.nodes.items[node].ending;

		if (!weight.samples)
			continue;
		if (with_name) {
			append_label(&sink->text, report_event_name(report, event));
			text_append_char(&sink->text, ';');
		}
		append_folded_path(&sink->text, &report->profile, &tree, node, true);
		text_append_char(&sink->text, ' ');
		text_append_decimal(&sink->text, report->graph.value == VALUE_PERIOD
							 ? weight.period
							 : weight.samples);
		text_append_char(&sink->text, '\n');
		TRY(sink_flush_if_full(sink));
	}
	return NULL;
}

/* Counts of different events must not add up, so with several, each is the root of its stacks. */
struct tally_error *print_folded(struct sink *sink, struct report *report)
{
	bool several = profile_events_with_samples(&report->profile) > 1;

	for (size_t event = 0; event < report->profile.events.count; event++)
		if (report->profile.events.items[event].samples)
			TRY(print_event(sink, report, event, several));
	return NULL;
}
