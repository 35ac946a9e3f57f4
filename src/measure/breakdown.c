#include "measure/breakdown.h"

const struct function_counts *breakdown_of(const struct breakdown *breakdown, size_t gauge)
{
	static const struct function_counts none;

	return gauge < breakdown->gauges.count ? &breakdown->gauges.items[gauge] : &none;
}

struct tally_error *breakdown_add(struct breakdown *breakdown, size_t gauge,
				  struct function_counts **functions)
{
	TRY(array_resize(&breakdown->gauges, MAX(breakdown->gauges.count, gauge + 1)));
	*functions = &breakdown->gauges.items[gauge];
	return NULL;
}

void breakdown_free(struct breakdown *breakdown)
{
	function_counts_free(&breakdown->instructions);
	array_for_each(functions, &breakdown->gauges)
		function_counts_free(functions);
	array_free(&breakdown->gauges);
}
