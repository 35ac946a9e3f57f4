/* tally stat report: print stored counts as stat would have. */

#include "base/file.h"
#include "commands.h"
#include "common/input.h"
#include "common/message.h"
#include "count/stored/reader.h"
#include "stat/printer.h"

struct stat_report_options {
	struct stat_options stat;
	const char *input;
	bool by[AGGREGATE_THREAD + 1];
};

struct stat_report {
	struct stat_report_options options;
	struct counts_reader reader;
	struct stat_printer printer;
	ARRAY(const char *) subject;
};

#define FIELD(kind, letter, name, argument, field, help) \
	OPT(kind, letter, name, argument, struct stat_report_options, field, help)

static const struct option_spec option_table[] = {
	FIELD(TEXT, 'i', "input", "FILE", input, "default: perf.data; - is standard input"),
	OPT_HEADING("Adding up, if not as recorded"),
	FIELD(FLAG, 'A', "no-aggr", NULL, by[AGGREGATE_CPU], "a line for each CPU"),
	FIELD(FLAG, 0, "per-core", NULL, by[AGGREGATE_CORE], "for each core"),
	FIELD(FLAG, 0, "per-die", NULL, by[AGGREGATE_DIE], "for each die"),
	FIELD(FLAG, 0, "per-socket", NULL, by[AGGREGATE_SOCKET], "for each socket"),
	FIELD(FLAG, 0, "per-node", NULL, by[AGGREGATE_NODE], "for each NUMA node"),
	FIELD(FLAG, 0, "per-thread", NULL, by[AGGREGATE_THREAD], "for each thread"),
	FIELD(FLAG, 0, "no-merge", NULL, stat.tabulate.no_merge, "for each PMU that a name fits"),
	OPT_HEADING("Output"),
	FIELD(TEXT, 'o', "output", "FILE", stat.output, "write to FILE, not standard error"),
	FIELD(TEXT, 'x', "field-separator", "SEP", stat.separator, "print CSV"),
	FIELD(FLAG, 'j', "json", NULL, stat.json, "print a JSON object a line"),
	FIELD(FLAG, 0, "json-output", NULL, stat.json, NULL),
	FIELD(FLAG, 0, "metric-only", NULL, stat.metric_only, "print figures, and no counts"),
	FIELD(FLAG, 'B', "big-num", NULL, stat.group_digits, "group digits (or --no-big-num)"),
	FIELD(FLAG, 0, "summary", NULL, stat.summary, "after intervals, print the totals"),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "stat report",
	.usage = "[OPTION...]",
	.description = "Print the counts that 'tally stat record' or 'perf stat record' stored.",
	.examples = "tally stat report\ntally stat report -i counts.data --per-socket -x,",
	.options = option_table,
};

static struct tally_error *parse_options(struct stat_report_options *options, int argc, char **argv)
{
	struct stat_options *stat = &options->stat;
	char **operands;

	TRY(stat_options_parse(stat, 1, (char *[]){ argv[0], NULL })); /* for the defaults */
	TRY(options_parse(&syntax, options, argc, argv, &operands));
	if (*operands)
		return error_with_remedy(error_input("unexpected argument '%s'", *operands),
					 "a recording is named with -i");
	if (stat->separator && (stat->json || !*stat->separator))
		return error_input("-x needs a separator, and cannot be combined with -j");
	if (stat->separator && !strcmp(stat->separator, "\\t"))
		stat->separator = "\t";
	if (!options->input)
		options->input = default_recording();
	if (file_is_same(options->input, stat->output))
		return error_input("'%s' is the recording that is being read", stat->output);
	for (size_t by = 0; by < COUNT_OF(options->by); by++) {
		if (options->by[by] && stat->tabulate.aggregation != AGGREGATE_ALL)
			return error_input("give one of -A and the --per options");
		if (options->by[by])
			stat->tabulate.aggregation = (enum aggregation)by;
	}
	return NULL;
}

static struct tally_error *open_printer(struct stat_report *report)
{
	const struct perfdata_header *header = perfdata_header(report->reader.file);
	struct stat_options *stat = &report->options.stat;
	const uint64_t *settings = report->reader.settings;

	TRY(counts_reader_aggregation(&report->reader, &stat->tabulate.aggregation));
	array_for_each(word, &header->command_line)
		TRY(array_push(&report->subject, *word));
	if (!report->subject.count)
		TRY(array_push(&report->subject, perfdata_name(report->reader.file)));
	TRY(array_push(&report->subject, NULL));
	stat->command = (char **)report->subject.items;
	stat->interval_ms = settings[SETTING_INTERVAL_MS] ?: NOT_GIVEN;
	stat->tabulate.no_scale = !settings[SETTING_SCALE];
	TRY(metric_set_new(report->reader.events->machine, &stat->tabulate.metrics));
	return printer_open(&report->printer, stat, report->reader.events);
}

static struct tally_error *replay(struct stat_report *report, int argc, char **argv)
{
	struct counts_reader *reader = &report->reader;
	bool found = true;

	TRY(parse_options(&report->options, argc, argv));
	TRY(counts_reader_open(reader, report->options.input));
	TRY(open_printer(report));
	TRY(printer_prepare(&report->printer, &reader->table));
	while (found) {
		if (report->options.stat.interval_ms != NOT_GIVEN)
			TRY(printer_interval(&report->printer, &reader->table));
		TRY(counts_reader_next(reader, &found));
	}
	TRY(printer_end_run(&report->printer, &reader->table, NULL));
	TRY(printer_totals(&report->printer));
	if (perfdata_warning(reader->file))
		note("warning: %s", perfdata_warning(reader->file));
	return printer_close(&report->printer);
}

int stat_report_main(int argc, char **argv)
{
	struct stat_report report = { 0 };
	int status = report_error(replay(&report, argc, argv));

	printer_free(&report.printer);
	metric_set_free(report.options.stat.tabulate.metrics);
	stat_options_free(&report.options.stat);
	counts_reader_close(&report.reader);
	array_free(&report.subject);
	return status;
}
