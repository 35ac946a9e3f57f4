#include "exact/grind/grind.h"

#include <string.h>

#include "exact/grind/dumps.h"
#include "exact/grind/file_name.h"

struct followed {
	struct grind_process process;
	struct text path;
};

struct grinder {
	struct grind_options *options;
	const struct grind_listener *listener;
	struct grind_events events;
	struct dumper dumper;
	pid_t command_pid;
	ARRAY(struct followed *) running;
	struct arena reasons;
	struct tally_error *failure; /* the first */
};

static void forget(struct grinder *grinder, struct followed *followed)
{
	array_for_each(entry, &grinder->running) {
		if (*entry == followed) {
			*entry = grinder->running.items[--grinder->running.count];
			break;
		}
	}
	text_free(&followed->path);
	free(followed);
}

static void grinder_free(struct grinder *grinder)
{
	while (grinder->running.count)
		forget(grinder, grinder->running.items[0]);
	array_free(&grinder->running);
	dumper_free(&grinder->dumper);
	arena_free(&grinder->reasons);
	tally_error_free(grinder->failure);
}

static void note_failure(struct grinder *grinder, struct tally_error *error)
{
	if (grinder->failure)
		tally_error_free(error);
	else
		grinder->failure = error;
}

static struct tally_error *introduce(struct grinder *grinder, struct followed *followed)
{
	const struct grind_options *options = grinder->options;
	const struct exact_program *program = followed->process.program;
	const char *usual =
		options->tool == TOOL_CACHEGRIND ? "cachegrind.out.%p" : "callgrind.out.%p";

	TRY(file_name_expand(options->out_file ?: usual, program->pid, &followed->path));
	TRY(grinder->listener->started(grinder->listener->context, &followed->process));
	return program->is_fork ? NULL : dumper_prepare(&grinder->dumper, followed->path.bytes);
}

static bool runs_as_given(const struct grinder *grinder, pid_t pid)
{
	array_for_each(other, &grinder->running)
		if ((*other)->process.program->pid == pid)
			return (*other)->process.argv == grinder->options->argv;
	return false;
}

static struct tally_error *start_program(void *context, struct exact_program *program)
{
	struct grinder *grinder = context;
	AUTO_FREE struct followed *followed = calloc(1, sizeof(*followed));
	bool is_first = !grinder->command_pid;
	bool is_as_given =
		is_first || (program->is_fork && runs_as_given(grinder, program->parent_pid));

	if (!followed)
		return error_no_memory();
	TRY(array_push(&grinder->running, followed));
	if (is_first)
		grinder->command_pid = program->pid;
	followed->process =
		(struct grind_process){ program, program->pid == grinder->command_pid,
					is_as_given ? grinder->options->argv : program->argv };
	program->own = TAKE(followed);

	struct tally_error *error = introduce(grinder, program->own);

	if (is_first)
		return error;
	note_failure(grinder, error);
	return NULL;
}

static struct tally_error *add_up(struct grinder *grinder, struct grind_process *process,
				  const struct exact_profile *profile)
{
	process->dumps++;
	process->threads_cut += profile->threads_cut;
	array_for_each(task, &profile->tasks)
		array_for_each(own, &task->costs.own)
			for (size_t i = 0; i < grinder->events.count; i++)
				process->totals[grinder->events.kinds[i]] += own->costs[i];
	if (!profile->partial_reason || process->partial_reason)
		return NULL;
	process->partial_reason = arena_strdup(&grinder->reasons, profile->partial_reason);
	return process->partial_reason ? NULL : error_no_memory();
}

static struct tally_error *take_part(void *context, struct exact_program *program,
				     const struct exact_part *part)
{
	struct grinder *grinder = context;
	struct followed *followed = program->own;

	if (!followed)
		return NULL;

	struct grind_process *process = &followed->process;

	if (part->cause != PART_REPLACED) {
		TRY(add_up(grinder, process, part->profile));
		note_failure(grinder, dumper_write(&grinder->dumper, process,
						   text_string(&followed->path), part));
	}
	if (part->cause == PART_END || part->cause == PART_REPLACED) {
		grinder->listener->ended(grinder->listener->context, process, part->cause,
					 part->fatal_signal);
		forget(grinder, TAKE(program->own));
	}
	return NULL;
}

static unsigned actions_of(void *context, const struct symbol *function)
{
	struct grinder *grinder = context;
	AUTO_TEXT struct text name = { 0 };

	append_function_name(&name, function->raw_name, grinder->options->format.keeps_mangled);
	note_failure(grinder, text_check(&name));
	return function_rules_apply(&grinder->options->rules, text_string(&name));
}

static struct exact_settings settings_for(const struct grind_options *options,
					  const struct grind_events *events)
{
	bool is_cachegrind = options->tool == TOOL_CACHEGRIND;
	struct exact_settings settings = {
		.measure_count = (uint32_t)events->count,
		.modify_rule = is_cachegrind ? MODIFY_IS_LOAD : MODIFY_IS_STORE,
		.requests = is_cachegrind ? REQUESTS_CACHEGRIND : REQUESTS_CALLGRIND,
		.without_calls = is_cachegrind,
		.starts_uncollected = options->starts_uncollected,
		.starts_uninstrumented = options->starts_uninstrumented,
		.has_actions = options->rules.count,
		.handlers_are_roots = true,
		.execs_natively = !options->traces_children,
		.dump_period = options->dump_period,
	};

	memcpy(settings.measures, events->measures, events->count);
	return settings;
}

struct tally_error *grind_run(struct grind_options *options, const struct grind_listener *listener,
			      struct exact_ending *ending)
{
	AUTO_SYMBOLIZER struct symbolizer *symbolizer = NULL;

	/* Its own way with names would only be undone. */
	TRY(symbolizer_open(&(struct symbolizer_options){ .keep_mangled = true }, &symbolizer));

	CLEANUP(grinder_free)
	struct grinder grinder = {
		.options = options,
		.listener = listener,
		.events = grind_events_of(options->tool, options->with_caches,
					  options->with_branches),
		.dumper = { options,
			    listener,
			    { symbolizer, options->format.keeps_mangled,
			      .omits_addresses = options->tool == TOOL_CACHEGRIND,
			      .prefers_short = true } },
	};
	const struct exact_options run = {
		.argv = options->argv,
		.settings = settings_for(options, &grinder.events),
		.names = grinder.events.names,
		.model = options->model,
		.on_interrupt = INTERRUPT_RELAY,
		.threads_apart = options->separates_threads,
		.only_by_line = !options->format.by_instruction,
		.symbolizer = symbolizer,
		.started = start_program,
		.take = take_part,
		.actions_of = options->rules.count ? actions_of : NULL,
		.context = &grinder,
	};

	TRY(exact_run_parts(&run, ending));
	return TAKE(grinder.failure);
}
