/* tally doctor: what can be counted here, and the remedy for the rest. */
#include <sys/resource.h>

#include "base/escape.h"
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "doctor/examine.h"
#include "kernel/refusal.h"
#include "output/json.h"
#include "output/sink.h"

enum {
	TITLE_WIDTH = 25
};

struct doctor_options {
	struct context_options context;
	const char *output;
	bool json;
};

static const struct option_spec option_table[] = {
	OPT(FLAG, 'j', "json", NULL, struct doctor_options, json, "print JSON"),
	OPT(TEXT, 'o', "output", "FILE", struct doctor_options, output, "write to FILE"),
	OPTS_MACHINE(struct doctor_options),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "doctor",
	.usage = "[OPTION...]",
	.description = "Try each kind of event, and say what to do about those that do not work.",
	.examples = "tally doctor\ntally doctor --json",
	.options = option_table,
};

/* The hard limit, which tally raises itself to. */
static uint64_t open_file_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ? 0 : limit.rlim_max;
}

static void print_json(const struct examination *examination, struct text *out)
{
	struct json json = { out };
	int paranoid;

	json_begin_object(&json, NULL);
	if (perf_paranoid_level(&paranoid))
		json_put_signed(&json, "perf_event_paranoid", paranoid);
	json_put_bool(&json, "privileged", perf_is_privileged());
	json_put_unsigned(&json, "open_file_limit", open_file_limit());
	json_begin_array(&json, "checks");
	array_for_each(finding, &examination->findings) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", finding->key);
		json_put_bool(&json, "works", !finding->error);
		if (finding->error) {
			json_put_string(&json, "cause", tally_error_message(finding->error));
			json_put_string(&json, "remedy", tally_error_remedy(finding->error));
		} else if (finding->detail) {
			json_put_string(&json, "detail", finding->detail);
		}
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void print_finding(const struct finding *finding, struct text *out)
{
	const char *remedy = finding->error ? tally_error_remedy(finding->error) : NULL;
	const char *more = finding->error ? tally_error_message(finding->error) : finding->detail;
	size_t start = out->length;

	escape_printable(out, finding->title);
	text_align_left(out, start, TITLE_WIDTH - 1);
	text_printf(out, " %s%s", finding->error ? "no" : "yes", more ? ": " : "");
	escape_printable(out, more ? more : "");
	if (remedy) {
		text_printf(out, "\n%*s", TITLE_WIDTH + 4, "");
		escape_printable(out, remedy);
	}
	text_append_char(out, '\n');
}

static void print_text(const struct examination *examination, struct text *out)
{
	int paranoid;

	array_for_each(finding, &examination->findings)
		print_finding(finding, out);
	text_append_char(out, '\n');
	if (perf_paranoid_level(&paranoid))
		text_printf(out, "%-*s%d%s\n", TITLE_WIDTH, "perf_event_paranoid", paranoid,
			    perf_is_privileged() ? ", which does not bind this user" : "");
	text_printf(out, "%-*s%llu, one for each event on each CPU or thread\n", TITLE_WIDTH,
		    "open files", (unsigned long long)open_file_limit());
}

static struct tally_error *doctor(int argc, char **argv)
{
	CLEANUP(examination_free) struct examination examination = { 0 };
	AUTO_TEXT struct text out = { 0 };
	struct doctor_options options = { 0 };
	char **operands;

	TRY(options_parse(&syntax, &options, argc, argv, &operands));
	if (*operands)
		return error_input("doctor takes no '%s'", *operands);
	TRY(context_open_machine(&options.context, &examination.machine));
	TRY(examine(&examination));
	(options.json ? print_json : print_text)(&examination, &out);
	return sink_write_whole(options.output, &out);
}

int doctor_main(int argc, char **argv)
{
	return report_error(doctor(argc, argv));
}
