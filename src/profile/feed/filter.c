#include "profile/feed/filter.h"

#include "base/number.h"

/* Adds each item of "a,b,c"; as an int32_t if `option` is given, to name in an error. */
static struct tally_error *parse_list(struct intern *set, const char *list, const char *option)
{
	for (const char *item = list; item;) {
		size_t length = strcspn(item, ","), number;
		uint64_t id = 0;

		if (option && (!parse_typed_unsigned(item, length, &id) || id > INT32_MAX))
			return error_input("%s takes numbers between commas, not '%s'", option,
					   list);
		TRY(option ? intern_add(set, &(int32_t){ (int32_t)id }, sizeof(int32_t), &number)
			   : intern_add(set, item, length, &number));
		item = item[length] ? item + length + 1 : NULL;
	}
	return NULL;
}

struct tally_error *filter_parse(struct sample_filter *filter, const struct filter_options *options)
{
	filter->is_set = options->comms || options->pids || options->tids || options->cpus;
	TRY(parse_list(&filter->comms, options->comms, NULL));
	TRY(parse_list(&filter->pids, options->pids, "--pid"));
	TRY(parse_list(&filter->tids, options->tids, "--tid"));
	return cpuset_parse(&filter->cpus, options->cpus ?: "");
}

static bool allows(const struct intern *set, const void *bytes, size_t size)
{
	size_t number;

	return !set->keys.count || intern_find(set, bytes, size, &number);
}

struct tally_error *filter_apply(const struct sample_filter *filter, const struct record *sample,
				 const struct tracked_thread *thread, bool *is_wanted)
{
	if (filter->cpus.count && sample->cpu < 0)
		return error_with_remedy(
			error_input("-C needs each sample's CPU, which this recording lacks"),
			"record with -a or -C");
	*is_wanted = allows(&filter->comms, thread->comm, strlen(thread->comm)) &&
		     allows(&filter->pids, &sample->pid, sizeof(sample->pid)) &&
		     allows(&filter->tids, &sample->tid, sizeof(sample->tid)) &&
		     (!filter->cpus.count || cpuset_has(&filter->cpus, sample->cpu));
	return NULL;
}

static void describe_list(struct text *out, const char *option, const char *list)
{
	if (list)
		text_printf(out, " %s %s", option, list);
}

void filter_describe(const struct filter_options *options, struct text *out)
{
	describe_list(out, "--comms", options->comms);
	describe_list(out, "--pid", options->pids);
	describe_list(out, "--tid", options->tids);
	describe_list(out, "--cpu", options->cpus);
}

void filter_free(struct sample_filter *filter)
{
	intern_free(&filter->comms);
	intern_free(&filter->pids);
	intern_free(&filter->tids);
	array_free(&filter->cpus);
}
