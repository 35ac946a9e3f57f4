/* A command's --help, from its option table. */
#include <stdio.h>
#include <string.h>

#include "common/options.h"

enum {
	HELP_COLUMN = 30
};

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c%s", spec->letter, spec->name ? ", " : "")
				 : printf("      ");

	if (spec->name)
		width += printf("--%s", spec->name);
	if (spec->argument && spec->argument[0] == '[')
		width += printf("[%s%s", spec->name ? "=" : "", spec->argument + 1);
	else if (spec->argument)
		width += printf(" %s", spec->argument);
	if (width > HELP_COLUMN - 2) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

static void print_examples(const char *lines)
{
	puts("\nExamples:");
	while (*lines) {
		int length = (int)strcspn(lines, "\n");

		printf("  %.*s\n", length, lines);
		lines += length + (lines[length] == '\n');
	}
}

void options_print_help(const struct command_syntax *syntax)
{
	printf("Usage: tally %s %s\n\n%s\n", syntax->name, syntax->usage, syntax->description);
	if (syntax->options[0].kind != OPTION_HEADING)
		puts("\nOptions:");
	for (const struct option_spec *spec = syntax->options; spec->kind != OPTION_END; spec++) {
		if (spec->kind == OPTION_HEADING)
			printf("\n%s:\n", spec->help);
		else if (spec->help && spec->kind != OPTION_REFUSED)
			print_option(spec);
	}
	print_examples(syntax->examples);
}
