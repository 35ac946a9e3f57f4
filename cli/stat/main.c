/* tally stat: count events. */
#include <string.h>

#include "commands.h"
#include "common/message.h"
#include "stat/job.h"

/* perf takes -a --per-thread to mean every thread there is. */
static struct tally_error *resolve_target(struct stat_job *job)
{
	TRY(target_resolve(&job->options.target, job->machine, job->options.command, &job->target));
	if (!job->target.cpus.count || job->options.tabulate.aggregation != AGGREGATE_THREAD)
		return NULL;
	array_free(&job->target.cpus);
	return task_list_everything(&job->target.tasks);
}

static struct tally_error *do_job(struct stat_job *job)
{
	const struct stat_options *options = &job->options;

	TRY(context_open_machine(&options->context, &job->machine));
	TRY(resolve_target(job));
	TRY(stat_choose_events(job));
	TRY(control_open(&job->control, options->control));
	TRY(printer_open(&job->printer, options, job->events));
	raise_file_limit();
	return stat_count(job);
}

int stat_execute(struct stat_job *job)
{
	job->control = CONTROL_NONE;

	int failure = report_error(do_job(job));

	printer_free(&job->printer);
	control_close(&job->control);
	metric_set_free(job->options.tabulate.metrics);
	tally_events_free(job->events);
	target_free(&job->target);
	tally_machine_close(job->machine);
	stat_options_free(&job->options);
	return failure ? failure : job->status;
}

int stat_main(int argc, char **argv)
{
	struct stat_job job = { 0 };

	if (argc > 1 && !strcmp(argv[1], "record"))
		return stat_record_main ? stat_record_main(argc - 1, argv + 1)
					: hand_over_to_full();
	if (argc > 1 && !strcmp(argv[1], "report"))
		return stat_report_main ? stat_report_main(argc - 1, argv + 1)
					: hand_over_to_full();

	struct tally_error *error = stat_options_parse(&job.options, argc, argv);

	if (!error)
		return stat_execute(&job);
	stat_options_free(&job.options);
	return report_error(error);
}
