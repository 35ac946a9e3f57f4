#include "base/sized.h"

#include <string.h>

enum {
	PLAUSIBLE_SIZE = 4096
};

struct tally_error *sized_copy(void *ours, size_t our_size, const void *theirs)
{
	size_t their_size;

	memset(ours, 0, our_size);
	if (!theirs)
		return NULL;
	memcpy(&their_size, theirs, sizeof(their_size));
	if (their_size < sizeof(their_size) || their_size > PLAUSIBLE_SIZE)
		return error_with_remedy(error_input("the options have a size of %zu", their_size),
					 "set .size to sizeof the struct");
	for (size_t i = our_size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return error_with_remedy(
				error_unsupported("the options set a field that libtally %s lacks",
						  TALLY_VERSION),
				"run with the release that the program was built for");
	memcpy(ours, theirs, MIN(our_size, their_size));
	return NULL;
}
