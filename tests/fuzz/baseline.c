/* Any text is refused as a baseline, or reads back the same once it is written again. */
#include <string.h>

#include "measure/baseline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	AUTO_BASELINE struct baseline first = { 0 }, second = { 0 };
	AUTO_TEXT struct text once = { 0 }, twice = { 0 };

	if (!text || error_discard(baseline_parse(&first, "input", text)))
		return 0;
	if (baseline_format(&first, &once) || baseline_parse(&second, "written", once.bytes) ||
	    baseline_format(&second, &twice) || strcmp(once.bytes, twice.bytes))
		abort();
	return 0;
}
