/* Making a sampler, with its command and its events, and freeing it. */
#include "launch/choose.h"
#include "sample/sampler_state.h"

/* The kernel numbers its events upwards from 1, and will not get this far. */
#define FIRST_SOFT_ID (UINT64_C(1) << 48)

static struct tally_error *open_soft(struct sampler *sampler)
{
	const struct soft_options options = { .conditions = sampler->options.conditions,
					      .model = sampler->plan.list->model };

	TRY(soft_pmu_open(&options, &sampler->soft));
	for (size_t i = 0; i < sampler->plan.events.count; i++) {
		struct sampled_event *sampled = &sampler->plan.events.items[i];
		uint64_t leader = sampled->is_member ? FIRST_SOFT_ID + sampled->event->leader : 0;

		if (sampled->event->source != SOURCE_SOFT)
			continue;
		if (sampled->attr.perf.exclude_user)
			return error_with_remedy(
				error_unsupported("the software PMU sees only user space"),
				"sample '%s' there", sampled->name);
		if (!sampled->attr.perf.inherit)
			return error_with_remedy(
				error_input("the software PMU samples a command with its children"),
				"leave out --no-inherit");
		sampled->attr.perf.exclude_kernel = sampled->attr.perf.exclude_hv = true;
		TRY(soft_pmu_add_event(sampler->soft, &sampled->attr.perf, FIRST_SOFT_ID + i,
				       leader));
		TRY(array_push(&sampled->ids, FIRST_SOFT_ID + i));
	}
	if (!events_use(sampler->plan.list, SOURCE_KERNEL))
		return NULL;
	return events_warn(sampler->plan.list,
			   "the kernel's events include the translator's work, and their samples "
			   "have no address in user space; sample them in a run of their own");
}

static struct tally_error *fork_command(struct sampler *sampler)
{
	const struct sampler_options *options = &sampler->options;
	bool samples_others = sampler->scope.cpus || (options->tasks && options->tasks->count);

	return workload_fork(
		&sampler->workload,
		&(struct workload_options){
			.argv = options->argv,
			.soft = sampler->soft,
			.whole_tree = options->whole_tree,
			.on_interrupt = options->on_interrupt,
			.prepare_child = options->prepare_child,
			.context = options->context,
			.ignores_children = samples_others || options->settings.no_inherit,
		});
}

static struct tally_error *choose_tasks(struct sampler *sampler)
{
	const struct sampler_options *options = &sampler->options;
	struct sample_scope *scope = &sampler->scope;

	if (options->tasks)
		array_for_each(task, options->tasks)
			TRY(options->whole_processes ? task_list_threads(*task, &scope->tids)
						     : array_push(&scope->tids, *task));
	if (scope->cpus || scope->tids.count)
		return NULL;
	if (!options->argv)
		return error_input("there is nothing to sample");
	scope->from_exec = true;
	return array_push(&scope->tids, sampler->workload.pid);
}

static struct tally_error *index_ids(struct sampler *sampler)
{
	array_for_each(sampled, &sampler->plan.events) {
		array_for_each(id, &sampled->ids) {
			size_t number;

			TRY(intern_add(&sampler->ids, id, sizeof(*id), &number));
			TRY(array_resize(&sampler->id_owners, sampler->ids.keys.count));
			sampler->id_owners.items[number] = sampled;
		}
		if (sampled->user_only)
			TRY(events_warn(sampler->plan.list,
					"sampling user space only: the kernel's "
					"share needs perf_event_paranoid 1"));
	}
	return NULL;
}

struct tally_error *sampler_open(const struct sampler_options *options, struct sampler **opened)
{
	AUTO_SAMPLER struct sampler *sampler = calloc(1, sizeof(*sampler));

	if (!sampler)
		return error_no_memory();
	sampler->options = *options;
	sampler->scope.cpus = options->cpus && options->cpus->count ? options->cpus : NULL;
	TRY(sample_plan_make(&sampler->plan, options->events, &options->settings,
			     sampler->scope.cpus));
	sampler->waits =
		(struct waits){ sampler->plan.off_cpu, options->handler, options->context };
	if (sampler->plan.translated)
		TRY(open_soft(sampler));
	if (options->argv)
		TRY(fork_command(sampler));
	TRY(choose_tasks(sampler));
	if (events_use(options->events, SOURCE_KERNEL))
		TRY(channels_open(&sampler->channels, &sampler->plan, &sampler->scope,
				  options->ring_size));
	if (options->true_counts)
		TRY(twins_open(&sampler->twins, &sampler->plan, &sampler->scope));
	TRY(index_ids(sampler));
	*opened = TAKE(sampler);
	return NULL;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	workload_destroy(&sampler->workload);
	twins_close(&sampler->twins);
	channels_close(&sampler->channels);
	soft_pmu_close(sampler->soft);
	shedding_free(&sampler->shedding);
	uncounted_free(&sampler->uncounted);
	waits_free(&sampler->waits);
	running_totals_free(&sampler->totals);
	intern_free(&sampler->ids);
	array_free(&sampler->id_owners);
	array_free(&sampler->scope.tids);
	sample_plan_free(&sampler->plan);
	free(sampler);
}
