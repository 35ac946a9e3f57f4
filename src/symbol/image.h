/* What the files of this folder, and of those that build on it, share. */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "symbol/die_ranges.h"
#include "symbol/file/elf_file.h"
#include "symbol/file/process_files.h"
#include "symbol/go_table.h"
#include "symbol/jitdump.h"
#include "symbol/kallsyms_cache.h"
#include "symbol/perf_map.h"
#include "symbol/table.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

struct symbolizer {
	struct symbolizer_options options; /* `root` is never NULL */
	struct intern image_keys;
	ARRAY(struct image *) images; /* by the number of their keys */
	struct kernel_identity kernel;
	size_t symbol_count;
	struct arena arena;
	struct intern source_files;
};

enum image_kind {
	IMAGE_FILE,
	IMAGE_JIT,
	IMAGE_JITDUMP,
	IMAGE_KERNEL,
};

/* The parts of an image, each read when it is first needed. */
enum image_part {
	PART_FILE,
	PART_DEBUG_FILE,
	PART_CACHE,
	PART_CACHE_BEYOND,
	PART_SYMBOLS,
	PART_STUBS,
	PART_DWARF,
	PART_UNITS,
	PART_EH_FRAME,
	PART_PACKAGE,
	PART_GO_TABLE,
};

struct inlined_functions {
	const struct symbol *functions;
	size_t count;
};

struct image {
	struct symbolizer *symbolizer;
	enum image_kind kind;
	const char *path;
	struct build_id expected;
	struct file_stamp expected_stamp;
	struct mapped_file origin;
	const char *stand_in; /* see symbolizer_jit_of() */
	unsigned parts_read;
	bool is_from_process, was_replaced;

	struct elf_file file;
	struct elf_file debug_file;
	struct elf_file inner_file; /* in .gnu_debugdata */
	struct go_table go;
	struct jitdump dump;
	struct text listing; /* kallsyms or a perf map, which the symbols' names point into */
	struct symbol_table symbols;
	struct symbol_table stubs;
	struct perf_map_growth growth;
	struct kallsyms_cache caches[STRETCH_COUNT];

	Dwarf *dwarf, *common_dwarf;
	struct elf_file common_file; /* of dwz */
	struct elf_file package;     /* of split DWARF */
	size_t units_missing;
	die_ranges units;
	struct {
		const Dwarf_Die *unit;
		const char *file, *path;
	} last_source; /* lines are mostly asked for in order, and many share a file */
	struct intern indexed_units;      /* by their offsets */
	ARRAY(die_ranges) unit_functions; /* by the number of their units */
	struct intern described_starts;
	ARRAY(struct symbol *) described; /* by DWARF alone; by the number of their starts */
	struct intern inline_positions;
	ARRAY(struct inlined_functions) inlines; /* by the number of their positions */

	Dwarf_CFI *eh_frame;
	struct intern rule_positions;
	ARRAY(const struct frame_rules *) rules; /* by the number of their positions */
};

/* True only the first time that it is asked about a part. */
static inline bool image_first_need(struct image *image, enum image_part part)
{
	bool is_first = !(image->parts_read & 1U << part);

	image->parts_read |= 1U << part;
	return is_first;
}

void image_warn(const struct image *image, const char *format, ...) PRINTF_LIKE(2, 3);
void image_warn_of_change(const struct image *image, const char *format, ...) PRINTF_LIKE(2, 3);

/* `raw_name` as the user is to see it. It must outlive the symbolizer's use of it. */
MUST_CHECK struct tally_error *symbolizer_readable_name(struct symbolizer *symbolizer,
							const char *raw_name, const char **name);
void image_free(struct image *image);

/* Fills the tables of symbols and of stubs, unless that has been done. */
MUST_CHECK struct tally_error *image_need_stubs(struct image *image);

/* plt.c. The names of the sections that hold stubs, and then NULL. */
extern const char *const plt_sections[];

/* The PLT entry at `position`, or NULL. */
MUST_CHECK struct tally_error *image_stub_at(struct image *image, uint64_t position,
					     struct table_entry **stub);

/* find_files.c. A file that could not be found comes back closed. */
const struct elf_file *image_file(struct image *image);
const struct elf_file *image_debug_file(struct image *image);

/* Opens a path as the image's process would, or else under the root. */
bool image_open_related(const struct image *image, struct elf_file *file, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* An O_PATH descriptor of the perf map or jitdump file, or -1. */
int image_hold_jit_file(const struct image *image);

/* open_dwarf.c. NULL if it has none. */
Dwarf *image_dwarf(struct image *image);

/* eh_frame.c. The rules at a link address, which the caller frees; or NULL. */
Dwarf_Frame *image_eh_frame_at(struct image *image, uint64_t address);

/* Whether the image has an .eh_frame, and that knows no function there. */
bool image_eh_frame_omits(struct image *image, uint64_t position);

/* split_dwarf.c. What `unit` is the skeleton of, if that can be found; or else `unit`. */
Dwarf_Die image_whole_unit(struct image *image, Dwarf_Die *unit);

/* elf_symbols.c. The table is empty unless the image is of Go. */
const struct go_table *image_go_table(struct image *image);
enum binding binding_of(const GElf_Sym *symbol);

/* dynamic_symbols.c. Adds to the table of symbols. */
MUST_CHECK struct tally_error *dynamic_symbols_read(struct image *image);

/* dwarf_symbols.c. Sets `symbol` if DWARF has a function there. */
MUST_CHECK struct tally_error *dwarf_symbol_at(struct image *image, uint64_t position,
					       struct symbol **symbol);

/* lines.c. The compilation unit that covers `position`, or NULL, and the link address. */
MUST_CHECK struct tally_error *image_unit_at(struct image *image, uint64_t position,
					     uint64_t *address, Dwarf_Die **unit);

/* inlines.c. The same, and the function there, or NULL. */
MUST_CHECK struct tally_error *image_function_at(struct image *image, uint64_t position,
						 uint64_t *address, Dwarf_Die **unit,
						 Dwarf_Die **function);

/* lines.c. Puts the unit's folder before a relative `file`. */
MUST_CHECK struct tally_error *source_full_path(struct symbolizer *symbolizer, Dwarf_Die *unit,
						const char **file);

/*
 * kallsyms.c. The cache that covers the address, or NULL. There is none unless the recording is
 * from this boot and the user may see addresses.
 */
struct kallsyms_cache *kallsyms_cache_for(struct image *image, uint64_t address);

/* Each fills and indexes the image's table of symbols, or for the PLT of stubs. */
MUST_CHECK struct tally_error *elf_symbols_read(struct image *image);
MUST_CHECK struct tally_error *kallsyms_read(struct image *image);
MUST_CHECK struct tally_error *perf_map_read(struct image *image);
MUST_CHECK struct tally_error *plt_read(struct image *image);
