#include "metric/sheet.h"

#include <math.h>
#include <string.h>

enum {
	DECIMALS_LIMIT = 6
};

static const char not_here[] = "an event that it needs is not counted here";

/* What the readings that went into a figure were like. */
struct provenance {
	enum tally_status status; /* the worst of those that have a value */
	uint32_t flags;
	bool from_hardware;
	bool from_time;
};

/* Points *kept at a copy that lasts as long as the sheet. Equal strings share one. */
static struct tally_error *keep(struct sheet *sheet, const char *string, const char **kept)
{
	size_t number;

	TRY(intern_add(&sheet->strings, string, strlen(string), &number));
	*kept = sheet->strings.keys.items[number].bytes;
	return NULL;
}

struct tally_error *sheet_add_source(struct sheet *sheet, size_t name, size_t line, bool raw)
{
	const struct tally_event *event = sheet->inputs[line].event;
	struct cell_source source = { name, line, 1, event->pmu && event->pmu->is_core };

	source.is_time = event->source == SOURCE_TOOL || event_is_clock(event);
	if (event->source == SOURCE_TOOL)
		source.factor = 1e-9;
	else if (raw)
		source.factor = 1 / event->scale;
	return array_push(&sheet->sources, source);
}

struct tally_error *sheet_add_elapsed(struct sheet *sheet, size_t name)
{
	return array_push(&sheet->sources,
			  (struct cell_source){ name, LINE_ELAPSED, .is_time = true });
}

struct tally_error *sheet_add_time_of(struct sheet *sheet, size_t name, size_t line, double factor)
{
	return array_push(
		&sheet->sources,
		(struct cell_source){ name, line, factor, .is_time = true, .takes_time = true });
}

void sheet_drop_sources(struct sheet *sheet)
{
	sheet->sources.count = sheet->sources_taken;
}

static struct tally_error *clear_values(struct sheet *sheet, const struct formula *formula)
{
	TRY(array_resize(&sheet->values, formula->names.keys.count));
	array_for_each(value, &sheet->values)
		*value = (struct quantity){ .missing = not_here };
	return NULL;
}

struct tally_error *sheet_has_enough(struct sheet *sheet, struct formula *formula, bool *enough)
{
	TRY(clear_values(sheet, formula));
	for (size_t i = sheet->sources_taken; i < sheet->sources.count; i++)
		sheet->values.items[sheet->sources.items[i].name] = (struct quantity){ 1 };
	*enough = formula_evaluate(formula, sheet->values.items).missing != not_here;
	return NULL;
}

static struct tally_error *name_uniquely(struct sheet *sheet, struct figure *figure,
					 const struct pmu *core)
{
	const struct tally_event *event = sheet->inputs[figure->input].event;
	AUTO_TEXT struct text name = { 0 };
	size_t number;

	text_append_string(&name, figure->name);
	if (core && pmu_is_hybrid(core))
		text_printf(&name, " [%s]", core->name);
	if (event->cgroup)
		text_printf(&name, " [%s]", event->cgroup);
	if (intern_find(&sheet->names, text_string(&name), name.length, &number))
		text_printf(&name, " [%s]", event->label);
	if (intern_find(&sheet->names, text_string(&name), name.length, &number))
		text_printf(&name, " [%zu]", figure->input + 1);
	TRY(text_check(&name));
	TRY(intern_add(&sheet->names, name.bytes, name.length, &number));
	figure->name = sheet->names.keys.items[number].bytes;
	return NULL;
}

struct tally_error *sheet_add_cell(struct sheet *sheet, struct sheet_cell cell,
				   const struct pmu *core)
{
	cell.first_source = sheet->sources_taken;
	cell.source_count = sheet->sources.count - sheet->sources_taken;
	sheet->sources_taken = sheet->sources.count;
	TRY(name_uniquely(sheet, &cell.figure, core));
	TRY(keep(sheet, cell.figure.unit, &cell.figure.unit));
	return array_push(&sheet->cells, cell);
}

static int compare_cells(const void *left, const void *right)
{
	const struct sheet_cell *a = left, *b = right;

	if (a->figure.input != b->figure.input)
		return COMPARE(a->figure.input, b->figure.input);
	return COMPARE(a->first_source, b->first_source);
}

void sheet_sort(struct sheet *sheet)
{
	array_sort(&sheet->cells, compare_cells);
}

static struct tally_error *explain_lack(struct sheet *sheet, const struct tally_reading *reading,
					const char **why)
{
	static const char *const states[] = {
		[TALLY_IMPLAUSIBLE] = "implausible",
		[TALLY_NOT_COUNTED] = "not counted",
		[TALLY_NOT_SUPPORTED] = "not supported",
		[TALLY_NOT_PERMITTED] = "not permitted",
	};
	AUTO_TEXT struct text sentence = { 0 };

	text_printf(&sentence, "%s is %s", reading->name, states[reading->status]);
	TRY(text_check(&sentence));
	return keep(sheet, sentence.bytes, why);
}

static double time_covered(const struct tally_reading *reading)
{
	double scaled_up = reading->raw ? (double)reading->count / (double)reading->raw : 1;

	return (double)reading->time_running * scaled_up;
}

static struct tally_error *take_reading(struct sheet *sheet, const struct cell_source *source,
					const struct tally_reading *reading,
					struct provenance *provenance)
{
	struct quantity *value = &sheet->values.items[source->name];

	if (!reading->name)
		return NULL;
	if (reading->status >= TALLY_IMPLAUSIBLE)
		return explain_lack(sheet, reading, &value->missing);
	if (value->missing == not_here)
		value->missing = NULL;
	value->number +=
		(source->takes_time ? time_covered(reading) : reading->value) * source->factor;
	provenance->status = MAX(provenance->status, reading->status);
	provenance->flags |= reading->flags;
	provenance->from_hardware |= source->is_hardware && !(reading->flags & TALLY_EMULATED);
	return NULL;
}

static const char *note_for(const struct provenance *provenance)
{
	bool modelled = provenance->flags & TALLY_MODELLED;

	if (provenance->status == TALLY_PARTIAL)
		return modelled ? "from a partial, modelled count" : "from a partial count";
	if (modelled)
		return "from a modelled count";
	if (provenance->status == TALLY_ESTIMATED)
		return "from a scaled count";
	if (provenance->flags & TALLY_EMULATED)
		return "from an emulated count";
	return provenance->flags & TALLY_USER_ONLY ? "from a count of user space only" : NULL;
}

/* Why these readings make no figure together, or NULL. */
static const char *find_mismatch(const struct provenance *provenance)
{
	bool modelled = provenance->flags & TALLY_MODELLED;

	if (provenance->from_hardware && provenance->flags & TALLY_EMULATED)
		return modelled ? "it would mix modelled with hardware counts"
				: "it would mix emulated with hardware counts";
	if (provenance->from_time && modelled)
		return "it would mix modelled counts with the time of a translated run";
	return NULL;
}

static void choose_prefix(struct figure *figure)
{
	static const char *const units[] = { "K/sec", "M/sec", "G/sec" };

	for (size_t i = 0; i < COUNT_OF(units) && figure->value > 1000; i++) {
		figure->value /= 1000;
		figure->unit = units[i];
	}
}

/* Three significant digits, so that 0.004 misses per instruction is not printed as 0.0. */
static void choose_decimals(struct figure *figure)
{
	double digits = figure->value < 0 ? -figure->value : figure->value;

	for (unsigned i = 0; i < figure->decimals; i++)
		digits *= 10;
	for (; digits > 0 && digits < 100 && figure->decimals < DECIMALS_LIMIT; figure->decimals++)
		digits *= 10;
}

static struct tally_error *evaluate_cell(struct sheet *sheet, const struct sheet_cell *cell,
					 const struct tally_reading *readings, uint64_t elapsed_ns,
					 struct figure *figure)
{
	struct provenance provenance = { TALLY_EXACT };

	TRY(clear_values(sheet, cell->formula));
	for (size_t i = 0; i < cell->source_count; i++) {
		const struct cell_source *source = &sheet->sources.items[cell->first_source + i];

		provenance.from_time |= source->is_time;
		if (source->line == LINE_ELAPSED)
			sheet->values.items[source->name] =
				(struct quantity){ (double)elapsed_ns / NS_PER_SECOND };
		else
			TRY(take_reading(sheet, source, &readings[source->line], &provenance));
	}

	struct quantity result = formula_evaluate(cell->formula, sheet->values.items);

	*figure = cell->figure;
	figure->shows_note = figure->requested;
	figure->missing = result.missing ?: find_mismatch(&provenance);
	if (!figure->missing && !isfinite(result.number * cell->scale))
		figure->missing = "the result is out of range";
	if (figure->missing)
		return NULL;
	figure->value = result.number * cell->scale;
	figure->note = note_for(&provenance);
	figure->modelled = provenance.flags & TALLY_MODELLED;
	figure->shows_note |= figure->modelled && !(readings[figure->input].flags & TALLY_MODELLED);
	if (figure->is_rate)
		choose_prefix(figure);
	else if (figure->requested && figure->unit[0] != '%')
		choose_decimals(figure);
	return NULL;
}

struct tally_error *sheet_evaluate(struct sheet *sheet, const struct tally_reading *readings,
				   uint64_t elapsed_ns, figure_list *figures)
{
	TRY(array_resize(figures, sheet->cells.count));
	for (size_t i = 0; i < sheet->cells.count; i++)
		TRY(evaluate_cell(sheet, &sheet->cells.items[i], readings, elapsed_ns,
				  &figures->items[i]));
	return NULL;
}

void sheet_free(struct sheet *sheet)
{
	array_free(&sheet->cells);
	array_free(&sheet->sources);
	array_free(&sheet->values);
	intern_free(&sheet->strings);
	intern_free(&sheet->names);
	*sheet = (struct sheet){ 0 };
}
