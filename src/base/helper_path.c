#include "base/helper_path.h"

#include <errno.h>
#include <libgen.h>

struct tally_error *helper_path(const char *name, struct text *path)
{
	static const char *const places[] = { ".", TALLY_HELPERS_FROM_BIN };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		return error_with_remedy(error_system(errno, "cannot find tally's own folder"),
					 "mount /proc");

	const char *folder = dirname(self);

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		text_truncate(path, 0);
		text_printf(path, "%s/%s/%s", folder, places[i], name);
		TRY(text_check(path));
		if (!access(path->bytes, X_OK))
			return NULL;
	}
	return error_with_remedy(error_unsupported("the helper program '%s' is missing", name),
				 "it belongs in %s or %s/%s; build or install tally again", folder,
				 folder, TALLY_HELPERS_FROM_BIN);
}
