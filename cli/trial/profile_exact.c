#include <stdio.h>
#include <string.h>

#include "soft/profile.h"
#include "trial/profile.h"

struct tally_error *add_code(struct profile_target target, const struct symbol *symbol,
			     const char *path, uint64_t instructions)
{
	const char *file = basename(path);
	char unnamed[NAME_MAX + sizeof("[]")];

	if (symbol)
		return functions_add(target.functions, symbol->name, instructions);
	snprintf(unnamed, sizeof(unnamed), "[%s]",
		 strcmp(file, basename(target.program)) ? file : "program");
	return functions_add(target.functions, file[0] == '[' ? file : unnamed, instructions);
}

/* `entries` are all in one file. */
static struct tally_error *add_file(struct profile_target target, struct symbolizer *symbolizer,
				    const struct soft_profile_entry *entries, size_t count)
{
	const struct symbol *current = NULL;
	uint64_t instructions = 0;
	struct image *image;

	TRY(symbolizer_file(symbolizer, entries->path, NULL, &image));
	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol;

		TRY(image_symbol_at(image, entries[i].offset, &symbol));
		if (symbol != current && instructions) {
			TRY(add_code(target, current, entries->path, instructions));
			instructions = 0;
		}
		current = symbol;
		instructions += entries[i].count;
	}
	return add_code(target, current, entries->path, instructions);
}

struct tally_error *add_exact_profile(struct profile_target target, struct soft_pmu *pmu)
{
	AUTO_SYMBOLIZER struct symbolizer *symbolizer = NULL;
	const struct soft_profile_entry *entries;
	size_t count;

	TRY(soft_pmu_read_profile(pmu, &entries, &count));
	TRY(symbolizer_open(NULL, &symbolizer));
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].path == entries[first].path)
			end++;
		TRY(add_file(target, symbolizer, entries + first, end - first));
	}
	return NULL;
}
