#include "base/helper_path.h"

#include <dlfcn.h>
#include <libgen.h>
#include <string.h>

/* In libtally.a, the build and then the installation replace it: see cmake/HelperFolder.cmake. */
__attribute__((section(".tally_helpers"))) char helper_folder[] = TALLY_HELPERS_INSTALLED;

static bool found_in(const char *folder, const char *relative, const char *name, struct text *path)
{
	text_truncate(path, 0);
	text_printf(path, "%s/%s/%s", folder, relative, name);
	return !path->failed && !access(path->bytes, X_OK);
}

static bool found_near(const char *file, const char *relative, const char *name, struct text *path)
{
	AUTO_FREE char *real = realpath(file, NULL);
	const char *folder = real ? dirname(real) : NULL;

	return folder &&
	       (found_in(folder, ".", name, path) || found_in(folder, relative, name, path));
}

struct tally_error *helper_path(const char *name, struct text *path)
{
	Dl_info library;

	if (found_near("/proc/self/exe", TALLY_HELPERS_FROM_BIN, name, path) ||
	    (dladdr((void *)helper_path, &library) && strstr(library.dli_fname, "/libtally.so") &&
	     found_near(library.dli_fname, TALLY_HELPERS_FROM_LIB, name, path)) ||
	    found_in(helper_folder, ".", name, path))
		return NULL;
	TRY(text_check(path));
	return error_with_remedy(
		error_unsupported("the helper program '%s' is missing", name),
		"it belongs beside tally or in %s, and /proc has to be mounted; build or "
		"install tally again",
		helper_folder);
}

bool helper_path_near(const char *command, const char *name, struct text *path)
{
	return found_near(command, TALLY_HELPERS_FROM_BIN, name, path);
}
