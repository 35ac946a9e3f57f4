/*
 * symbolize IMAGE [KEY=VALUE...]: for each hex position on standard input, prints the symbol, the
 * offset in it, the link address, the source line and the inlined functions, separated by tabs.
 * IMAGE is a path, "jit" (process 1) or "kernel". With ranges=1 it prints the image's functions
 * instead: the start, the end, and whether it is a stub.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "symbol/functions/function_ranges.h"

static void check(struct tally_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tally_error_message(error));
	abort();
}

static const char *setting(char **argv, const char *key)
{
	for (size_t length = strlen(key); *argv; argv++)
		if (!strncmp(*argv, key, length) && (*argv)[length] == '=')
			return *argv + length + 1;
	return NULL;
}

static uint64_t hex_setting(char **argv, const char *key)
{
	return strtoull(setting(argv, key) ?: "0", NULL, 16);
}

static struct build_id parse_build_id(const char *hex)
{
	struct build_id id = { 0 };

	for (; hex && hex[0] && hex[1] && id.size < BUILD_ID_LIMIT; hex += 2)
		id.bytes[id.size++] = (uint8_t)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return id;
}

static void print_warning(void *out, enum symbol_warning kind, const char *message)
{
	(void)kind;
	fprintf(out, "%s\n", message);
}

static struct image *open_image(struct symbolizer *symbolizer, char **argv)
{
	struct kernel_identity kernel = {
		.build_id = parse_build_id(setting(argv, "id")),
		.release = setting(argv, "release"),
		.anchor = "_text",
		.anchor_address = hex_setting(argv, "text"),
		.text_end = hex_setting(argv, "end"),
		.kallsyms = setting(argv, "kallsyms"),
	};
	struct image *image;

	if (!strcmp(argv[1], "jit"))
		check(symbolizer_jit(symbolizer, 1, &image));
	else if (!strcmp(argv[1], "kernel"))
		check(symbolizer_kernel(symbolizer, &kernel, &image));
	else
		check(symbolizer_file(symbolizer, argv[1], &kernel.build_id, &image));
	return image;
}

static void describe(struct image *image, uint64_t position)
{
	const struct symbol *symbol;
	const struct symbol *inlined;
	struct source_line line;
	uint64_t address;
	size_t count;

	check(image_symbol_at(image, position, &symbol));
	check(image_link_address(image, position, &address));
	check(image_line_at(image, position, &line));
	check(image_inlines_at(image, position, &inlined, &count));
	printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%s:%u", symbol ? symbol->name : "",
	       symbol ? position - symbol->start : 0, address, line.file ?: "??", line.line);
	for (size_t i = 0; i < count; i++)
		printf("\t%s", inlined[i].name);
	putchar('\n');
}

static void print_ranges(struct image *image)
{
	AUTO_ARRAY function_ranges ranges = { 0 };

	check(image_function_ranges(image, &ranges));
	array_for_each(range, &ranges)
		printf("%" PRIu64 " %" PRIu64 " %d\n", range->start, range->end, range->is_stub);
}

int main(int argc, char **argv)
{
	struct symbolizer_options options = { .keep_mangled = setting(argv, "mangled"),
					      .root = setting(argv, "root"),
					      .warn = print_warning,
					      .context = stderr };
	AUTO_SYMBOLIZER struct symbolizer *symbolizer = NULL;
	char line[64];

	if (argc < 2)
		return 2;
	check(symbolizer_open(&options, &symbolizer));

	struct image *image = open_image(symbolizer, argv);

	if (setting(argv, "ranges"))
		print_ranges(image);
	while (fgets(line, sizeof(line), stdin))
		describe(image, strtoull(line, NULL, 16));
	return 0;
}
