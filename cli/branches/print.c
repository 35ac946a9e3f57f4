#include "branches/print.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/json.h"
#include "snapshot/branch_loop.h"

enum {
	WIDEST_COLUMN = 70
};

static const char *kind_of(const struct branch_entry *branch)
{
	const char *name = branch_type_name(branch->type);

	return name[0] ? name : "UNKNOWN";
}

static void append_symbol(struct text *out, const struct code_point *place)
{
	text_append_string(out, point_symbol_name(place));
	if (place->symbol)
		text_printf(out, "+0x%" PRIx64, place->position - place->symbol->start);
}

/* "parse+0x1c parser.c:40", or as much of that as is known. */
static struct tally_error *append_end(struct text *out, const struct branch_snapshot *snapshot,
				      uint64_t address)
{
	AUTO_TEXT struct text raw = { 0 };
	struct branch_end end;

	TRY(branch_snapshot_locate(snapshot, address, &end));
	if (end.place->symbol)
		append_symbol(&raw, end.place);
	else
		text_printf(&raw, "0x%" PRIx64, address);
	if (end.line.file)
		text_printf(&raw, " %s:%u", basename(end.line.file), end.line.line);
	else if (end.place->symbol)
		text_printf(&raw, " (%s)", point_dso_name(end.place));
	else if (end.place->dso)
		text_printf(&raw, " (%s+0x%" PRIx64 ")", end.place->dso->name, end.place->position);
	else
		text_append_string(&raw, " (no code here)");
	escape_printable(out, text_string(&raw));
	return text_check(&raw);
}

struct branch_listing {
	struct text *out;
	const struct branch_snapshot *snapshot;
	size_t from_width, to_width;
};

static struct tally_error *widen(const struct branch_listing *listing, uint64_t address,
				 size_t *width)
{
	AUTO_TEXT struct text cell = { 0 };

	TRY(append_end(&cell, listing->snapshot, address));
	*width = MAX(*width, MIN(cell.length, WIDEST_COLUMN));
	return text_check(&cell);
}

static struct tally_error *append_heading(const struct branch_listing *listing)
{
	const struct branch_snapshot *snapshot = listing->snapshot;
	struct text *out = listing->out;

	escape_printable(out, snapshot->trigger);
	if (snapshot->fault_address) {
		text_append_string(out, " at ");
		TRY(append_end(out, snapshot, *snapshot->fault_address));
	}
	text_append_string(out, " in ");
	escape_printable(out, snapshot->thread->comm);
	text_printf(out, ", thread %d: %zu taken %s, newest first (", snapshot->thread->tid,
		    snapshot->count, snapshot->count == 1 ? "branch" : "branches");
	if (snapshot->is_emulated)
		text_append_string(out, "software PMU)\n");
	else
		text_printf(out, "hardware; %zu more wasted on the tracer)\n", snapshot->wasted);
	if (snapshot->may_be_stale)
		text_append_string(
			out, "The CPU's record is as it was when last read: the same path, or "
			     "an earlier moment's.\n");
	if (snapshot->count)
		text_printf(out, "%4s  %-8s  %-*s     %s\n", "#", "kind", (int)listing->from_width,
			    "from", "to");
	return NULL;
}

/* The rows of one turn of a loop are bracketed, and the first says how many turns there were. */
static struct tally_error *append_turn(const struct branch_listing *listing, size_t first,
				       struct branch_loop loop)
{
	struct text *out = listing->out;

	for (size_t i = 0; i < loop.length; i++) {
		const struct branch_entry *branch = &listing->snapshot->branches[first + i];

		text_printf(out, "%4zu  %-8s  ", first + i, kind_of(branch));

		size_t start = out->length;

		TRY(append_end(out, listing->snapshot, branch->from));
		text_align_left(out, start, listing->from_width);
		text_append_string(out, "  -> ");
		start = out->length;
		TRY(append_end(out, listing->snapshot, branch->to));
		if (loop.repeats > 1) {
			text_align_left(out, start, listing->to_width);
			if (i)
				text_append_string(out, i + 1 < loop.length ? "  |" : "  /");
			else
				text_printf(out, "  %s%zu times", loop.length > 1 ? "\\ " : "",
					    loop.repeats);
		}
		text_append_char(out, '\n');
	}
	return NULL;
}

struct tally_error *print_snapshot_text(struct text *out, const struct branch_snapshot *snapshot)
{
	struct branch_listing listing = { out, snapshot };

	for (size_t i = 0; i < snapshot->count; i++) {
		TRY(widen(&listing, snapshot->branches[i].from, &listing.from_width));
		TRY(widen(&listing, snapshot->branches[i].to, &listing.to_width));
	}
	TRY(append_heading(&listing));
	for (size_t i = 0; i < snapshot->count;) {
		struct branch_loop loop =
			branch_loop_at(snapshot->branches + i, snapshot->count - i);

		TRY(append_turn(&listing, i, loop));
		i += loop.length * loop.repeats;
	}
	return NULL;
}

struct end_keys {
	const char *address, *symbol, *dso, *line;
};

static struct tally_error *put_end(struct json *json, const struct end_keys *keys,
				   const struct branch_snapshot *snapshot, uint64_t address)
{
	AUTO_TEXT struct text value = { 0 };
	struct branch_end end;

	TRY(branch_snapshot_locate(snapshot, address, &end));
	json_put_hex(json, keys->address, address);
	append_symbol(&value, end.place);
	json_put_string(json, keys->symbol, text_string(&value));
	json_put_string(json, keys->dso, point_dso_path(end.place));
	if (end.line.file) {
		text_truncate(&value, 0);
		text_printf(&value, "%s:%u", end.line.file, end.line.line);
		json_put_string(json, keys->line, text_string(&value));
	}
	return text_check(&value);
}

struct tally_error *print_snapshot_json(struct text *out, const struct branch_snapshot *snapshot)
{
	static const struct end_keys from = { "from", "from_sym", "from_dso", "from_line" },
				     to = { "to", "to_sym", "to_dso", "to_line" },
				     fault = { "ip", "ip_sym", "ip_dso", "ip_line" };
	struct json json = { out };

	json_begin_object(&json, NULL);
	json_put_string(&json, "trigger", snapshot->trigger);
	json_put_signed(&json, "pid", snapshot->thread->pid);
	json_put_signed(&json, "tid", snapshot->thread->tid);
	json_put_string(&json, "comm", snapshot->thread->comm);
	json_put_string(&json, "source", snapshot->is_emulated ? "soft" : "kernel");
	if (snapshot->fault_address)
		TRY(put_end(&json, &fault, snapshot, *snapshot->fault_address));
	json_put_unsigned(&json, "wasted", snapshot->wasted);
	if (snapshot->may_be_stale)
		json_put_bool(&json, "may_be_stale", true);
	json_begin_array(&json, "branches");
	for (size_t i = 0; i < snapshot->count; i++) {
		json_begin_object(&json, NULL);
		TRY(put_end(&json, &from, snapshot, snapshot->branches[i].from));
		TRY(put_end(&json, &to, snapshot, snapshot->branches[i].to));
		json_put_string(&json, "type", kind_of(&snapshot->branches[i]));
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	return NULL;
}
