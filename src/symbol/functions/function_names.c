#include "symbol/functions/function_names.h"

#include <ctype.h>
#include <string.h>

#include "symbol/image.h"
#include "symbol/mangling.h"

struct entry_visit {
	entry_visitor *visit;
	void *context;
	bool is_go; /* where a dot follows a package's name */
	struct text name;
};

static size_t undecorated_length(const char *name)
{
	static const char *const marks[] = { ".constprop.",   ".isra.",     ".part.",
					     ".lto_priv.",    ".llvm.",     ".__uniq.",
					     ".specialized.", ".localalias" };
	const char *at = name;

	for (; *(at += strcspn(at, ".@")) == '.'; at++)
		for (size_t i = 0; i < COUNT_OF(marks); i++)
			if (!strncmp(at, marks[i], strlen(marks[i])))
				return (size_t)(at - name);
	return (size_t)(at - name);
}

/* clang's .cold.1 is called, but only from its function. */
static bool is_cold_part(const char *raw_name)
{
	for (const char *at = raw_name; (at = strstr(at, ".cold")); at++) {
		const char *rest = at + strlen(".cold");

		if (!*rest || (*rest == '.' && isdigit((unsigned char)rest[1])))
			return true;
	}
	return false;
}

void function_name_of_whole(const char *name, struct text *out)
{
	size_t length = undecorated_length(name);

	text_append(out, name,
		    is_cold_part(name) ? MIN(length, (size_t)(strstr(name, ".cold") - name))
				       : length);
}

static struct tally_error *visit_if_entry(void *context, const struct symbol *symbol)
{
	struct entry_visit *visit = context;

	if (visit->is_go)
		return visit->visit(visit->context, symbol, symbol->name);
	if (is_cold_part(symbol->raw_name))
		return NULL;
	text_truncate(&visit->name, 0);
	text_append(&visit->name, symbol->name, undecorated_length(symbol->name));
	TRY(text_check(&visit->name));
	return visit->visit(visit->context, symbol, text_string(&visit->name));
}

bool image_is_go(struct image *image)
{
	return image_file(image)->elf && elf_file_section(&image->file, ".go.buildinfo");
}

struct tally_error *image_each_entry(struct image *image, entry_visitor *visit, void *context)
{
	struct entry_visit each = { visit, context, image_is_go(image) };
	struct tally_error *error = image_each_function(image, visit_if_entry, &each);

	text_free(&each.name);
	return error;
}

bool function_name_with_parameters(const struct symbol *symbol, struct text *out)
{
	AUTO_TEXT struct text stem = { 0 };

	text_append(&stem, symbol->raw_name, undecorated_length(symbol->raw_name));
	out->failed |= stem.failed;
	return demangle_with_parameters(text_string(&stem), out);
}

bool image_is_stripped(struct image *image)
{
	return image_file(image)->elf && !elf_file_section(&image->file, ".symtab") &&
	       !elf_file_section(image_debug_file(image), ".symtab");
}
