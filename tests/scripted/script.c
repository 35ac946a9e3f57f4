#include "script.h"

#include <stdlib.h>
#include <string.h>

static uint64_t next_number(char **line)
{
	return strtoull(*line, line, 0);
}

static void parse_pmu(struct scripted_pmu *pmu, char *line)
{
	pmu->type = (uint32_t)next_number(&line);
	pmu->is_core = next_number(&line);
	pmu->has_slots = next_number(&line);
	pmu->has_loads_aux = next_number(&line);
	pmu->can_be_named = next_number(&line);
	pmu->counters = (unsigned)next_number(&line);
	pmu->held = (unsigned)next_number(&line);
	pmu->percent = (unsigned)next_number(&line);
	pmu->cpus = next_number(&line);
	pmu->refusal = (int)next_number(&line);
}

static void parse_count(struct scripted_count *count, char *line)
{
	count->pmu = (uint32_t)next_number(&line);
	count->type = (uint32_t)next_number(&line);
	count->config = next_number(&line);
	count->config1 = next_number(&line);
	while (*line && count->value_count < VALUE_LIMIT)
		count->values[count->value_count++] = (int64_t)next_number(&line);
}

static void parse_line(struct script *script, char *line)
{
	const char *keyword = strsep(&line, " ");

	if (!strcmp(keyword, "pmu") && script->pmu_count < PMU_LIMIT) {
		parse_pmu(&script->pmus[script->pmu_count++], line);
	} else if (!strcmp(keyword, "count") && script->count_count < RULE_LIMIT) {
		parse_count(&script->counts[script->count_count++], line);
	} else if (!strcmp(keyword, "offline")) {
		script->offline_cpu = (int)next_number(&line);
		script->offline_after = (unsigned)next_number(&line);
	} else if (!strcmp(keyword, "user")) {
		script->has_user = true;
		script->paranoid = (int)next_number(&line);
		script->capabilities = next_number(&line);
	} else {
		abort();
	}
}

const struct script *script_get(void)
{
	static struct script script;
	static char *text;
	const char *given = getenv("SCRIPTED_KERNEL");

	if (text || !given)
		return &script;
	text = strdup(given);
	for (char *rest = text; rest;)
		parse_line(&script, strsep(&rest, "\n"));
	script.log = getenv("SCRIPTED_KERNEL_LOG");
	return &script;
}
