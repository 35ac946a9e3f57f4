/* Any bytes, as they are or read as hex, are refused or decoded within their bounds. */
#include "count/gpci.h"

#include <string.h>

#include "base/hex_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void decode(const void *bytes, size_t size)
{
	struct gpci_buffer buffer = { 0 };

	if (error_discard(gpci_parse(bytes, size, &buffer)))
		return;

	struct gpci_counter counter = { "", buffer.secondary_index, buffer.version_in };

	for (size_t i = 0; i < buffer.element_count && gpci_counter_fits(&buffer, &counter); i++)
		if (gpci_value(&buffer, i, &counter) >> (8 * counter.length - 1) > 1)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	AUTO_TEXT struct text bytes = { 0 };

	decode(data, size);
	if (text && !error_discard(hex_text_decode("input", text, GPCI_ELEMENTS_LIMIT, &bytes)))
		decode(text_string(&bytes), bytes.length);
	return 0;
}
