/* tally buildid-list: the build ids of a recording's files, of one file, or of the kernel. */
#include "base/escape.h"
#include "commands.h"
#include "common/input.h"
#include "common/message.h"
#include "output/sink.h"
#include "profile/feed/build_ids.h"
#include "symbol/file/file_stamp.h"

struct list_settings {
	struct input_options input;
	bool with_hits, kernel;
};

static const struct option_spec options[] = {
	INPUT_FILE_OPTIONS(struct list_settings),
	OPT(FLAG, 'H', "with-hits", NULL, struct list_settings, with_hits,
	    "only the files that samples fell in"),
	OPT(FLAG, 'k', "kernel", NULL, struct list_settings, kernel,
	    "the running kernel's, in place of a recording's"),
	OPT_REFUSED('m', "kernel-maps", "the modules' ids are in a recording"),
	OPT_REFUSED('v', "verbose", "'tally info' describes a recording"),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "buildid-list",
	.usage = "[-i FILE] [-H] [-k]",
	.description = "List the build ids in a recording, or that of an ELF file.",
	.examples = "tally buildid-list --with-hits\n"
		    "tally buildid-list -i ./prog",
	.options = options,
};

static struct tally_error *print_one(struct text *out, struct build_id id, const char *owner)
{
	char hex[BUILD_ID_TEXT_SIZE];

	if (!id.size)
		return error_with_remedy(error_input("'%s' has no build id", owner),
					 "link it with --build-id");
	text_printf(out, "%s\n", build_id_format(&id, hex));
	return NULL;
}

static struct tally_error *print_recorded(struct text *out, const struct list_settings *settings,
					  char **operands)
{
	AUTO_INPUT struct input input = { 0 };
	AUTO_ARRAY listed_builds builds = { 0 };
	char hex[BUILD_ID_TEXT_SIZE];

	TRY(input_open(&input, &settings->input, operands));
	TRY(feed_list_builds(&input.feed, settings->with_hits, &builds));
	array_for_each(build, &builds) {
		text_printf(out, "%-40s ", build_id_format(&build->id, hex));
		escape_printable(out, build->path);
		text_append_char(out, '\n');
	}
	return NULL;
}

static struct tally_error *list(int argc, char **argv)
{
	struct list_settings settings = { .input.feed.takes_exact = true };
	AUTO_TEXT struct text out = { 0 };
	char **operands;

	TRY(options_parse(&syntax, &settings, argc, argv, &operands));

	const char *path = settings.input.path;

	if (settings.kernel)
		TRY(print_one(&out, build_id_of_kernel(NULL), "the kernel"));
	else if (path && file_stamp_of(path).kind)
		TRY(print_one(&out, build_id_of_file(path), path));
	else
		TRY(print_recorded(&out, &settings, operands));
	return sink_write_whole(NULL, &out);
}

int buildid_list_main(int argc, char **argv)
{
	return report_error(list(argc, argv));
}
