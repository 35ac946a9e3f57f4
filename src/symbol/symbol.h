/*
 * Addresses to names, and back. An image is something mapped that has functions in it; nothing is
 * read until an image is first asked for a name. A missing or damaged file is not an error: its
 * addresses have no names. Everything returned lives as long as the symbolizer.
 *
 * A position in an image is the offset in its file: address - map start + map offset. In the
 * kernel and in the code of a perf map, which have no file, it is the address itself.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "symbol/file/build_id.h"
#include "symbol/file/file_stamp.h"

struct symbolizer;
struct image;
struct mapped_file;

enum symbol_warning {
	SYMBOLS_UNUSABLE,
	SYMBOLS_OF_OTHER_BUILD, /* than the one that was expected */
};

struct symbolizer_options {
	bool keep_mangled;
	bool caches_kernel; /* may keep the kernel's names in the user's cache folder */
	const char *root;   /* a folder to look for files under in place of /, or NULL */
	/* Told, once an image, why its file was found and yet not used. May be NULL. */
	void (*warn)(void *context, enum symbol_warning kind, const char *message);
	void *context;
};

/* What a recording says of its kernel. Any of it may be missing. */
struct kernel_identity {
	struct build_id build_id;
	const char *release;     /* compared when there is no build id */
	const char *anchor;      /* a symbol such as "_text", from the name of the kernel's map */
	uint64_t anchor_address; /* where it was then: each boot moves the kernel */
	uint64_t text_end;       /* of that map; the last resort for telling kernels apart */
	const char *kallsyms;    /* a saved copy, trusted in place of this kernel's */
	uint64_t recorded_until_ns; /* on CLOCK_REALTIME, or later; 0 if it goes on */
};

struct symbol {
	uint64_t start; /* positions */
	uint64_t end;
	const char *raw_name;
	const char *name; /* demangled without parameters, as perf shows it */
	size_t number;    /* 0, 1, 2... in the order in which the symbolizer first returned them */
	bool is_resolver; /* a GNU ifunc: this code only chooses the function that calls reach */
	/* Of an inlined function that has no mangled name to tell it from its namesakes. */
	unsigned declared_at;
	const char *declared_in;
};

struct source_line {
	const char *file; /* NULL if unknown */
	unsigned line;
};

/* NULL options are the defaults. */
MUST_CHECK struct tally_error *symbolizer_open(const struct symbolizer_options *options,
					       struct symbolizer **symbolizer);
void symbolizer_close(struct symbolizer *symbolizer);
DEFINE_CLEANUP(symbolizer_close, struct symbolizer *)
#define AUTO_SYMBOLIZER CLEANUP(symbolizer_close_p)

/*
 * An ELF file, a jitdump file, or "[vdso]". With an `expected` build id (it may be NULL or empty),
 * a file that has another is not used. The same arguments give the same image.
 */
MUST_CHECK struct tally_error *symbolizer_file(struct symbolizer *symbolizer, const char *path,
					       const struct build_id *expected,
					       struct image **image);

/*
 * The same for a file without a build id. Under another `root`, a mismatch is only warned of.
 * After symbolizer_kernel(), "[kernel.kallsyms]" gives that image.
 */
MUST_CHECK struct tally_error *symbolizer_stamped_file(struct symbolizer *symbolizer,
						       const char *path, struct file_stamp expected,
						       struct image **image);

/* The code that a process generated and listed in /tmp/perf-PID.map. */
MUST_CHECK struct tally_error *symbolizer_jit(struct symbolizer *symbolizer, pid_t pid,
					      struct image **image);

/*
 * The same for the perf map or jitdump file of one process, which may be in a container. It is
 * read at `stand_in` if that is not NULL and is there.
 */
MUST_CHECK struct tally_error *symbolizer_jit_of(struct symbolizer *symbolizer,
						 const struct mapped_file *file,
						 const char *stand_in, struct image **image);

/* Reads what a running process has added to its perf map, unless that was done a moment ago. */
MUST_CHECK struct tally_error *image_catch_up(struct image *image);

/* Says who mapped a file, and may still lead to it. That counts only before it is first read. */
void image_set_origin(struct image *image, const struct mapped_file *origin);

/* Whether an ELF file was found for it. */
bool image_is_elf(struct image *image);

/* Why positions lack names, where no warning has said so. */
enum names_gap {
	GAP_NONE,
	GAP_GONE,
	GAP_PATH_TOO_LONG,
	GAP_FORBIDDEN,
	GAP_NOT_ELF,
	GAP_STRIPPED,
	GAP_PARTLY_STRIPPED,
	GAP_NO_LIST, /* of JIT code */
	GAP_NOT_LISTED,
};

enum names_gap image_names_gap(struct image *image);

/*
 * The kernel with its modules, which has names only if `identity` is the running kernel's; NULL
 * stands for that one. The first call's identity holds for good.
 */
MUST_CHECK struct tally_error *symbolizer_kernel(struct symbolizer *symbolizer,
						 const struct kernel_identity *identity,
						 struct image **image);

/* Sets `symbol` to the one that covers `position`, or to NULL. A binary search. */
MUST_CHECK struct tally_error *image_symbol_at(struct image *image, uint64_t position,
					       const struct symbol **symbol);

/* Starts to load what that search will read. */
void image_prefetch(const struct image *image, uint64_t position);

/* Of the raw names of a symbol of this image, the shortest but for its version. */
const char *image_shortest_alias(const struct image *image, const struct symbol *symbol);

/* Sets `may` to false if no position in that range, of one segment, has a line. */
MUST_CHECK struct tally_error *image_may_have_lines(struct image *image, uint64_t start,
						    uint64_t end, bool *may);

/* The line of the innermost inlined function, as addr2line gives it. */
MUST_CHECK struct tally_error *image_line_at(struct image *image, uint64_t position,
					     struct source_line *line);

/*
 * The functions that were inlined at `position`, innermost first, without the one that holds them.
 * Only their names and declarations are set.
 */
MUST_CHECK struct tally_error *image_inlines_at(struct image *image, uint64_t position,
						const struct symbol **functions, size_t *count);

/* The address that the linker gave `position`, as nm shows it; or `position`, without a file. */
MUST_CHECK struct tally_error *image_link_address(struct image *image, uint64_t position,
						  uint64_t *address);

/* Calls `visit` for every name of every function that the image defines, until one fails. */
typedef struct tally_error *function_visitor(void *context, const struct symbol *symbol);
MUST_CHECK struct tally_error *image_each_function(struct image *image, function_visitor *visit,
						   void *context);
