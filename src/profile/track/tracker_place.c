/* Which object and function an address lies in. Nothing is kept. */
#include "profile/track/jit.h"
#include "profile/track/tracker_state.h"

struct tally_error *tracker_name(struct tracker *tracker, struct code_point *point)
{
	if (!point->dso)
		return NULL;

	struct dso *dso = tracker->dsos.dsos.items[point->dso->number];

	if (dso->kind == DSO_KSYMBOL)
		point->symbol = &dso->function;
	TRY(dso_open(&tracker->dsos, dso));
	if (dso->image)
		TRY(image_symbol_at(dso->image, point->position, &point->symbol));
	if (point->symbol && dso->kind == DSO_FILE && !dso->build_id.size && !dso->stamp.kind)
		dso->gave_unverified_names = true;
	return NULL;
}

/* The kernel has code outside its recorded map: init text, thunks, modules loaded later. */
static struct tally_error *locate_stray_kernel_code(struct tracker *tracker,
						    struct code_point *point)
{
	struct code_point named = *point;

	named.dso = tracker->kernel_dso;
	TRY(tracker_name(tracker, &named));
	if (named.symbol)
		*point = named;
	return NULL;
}

/* A 64-bit kernel has the upper half. Others are known by their map, if that has real bounds. */
static bool is_kernel_address(const struct tracker *tracker, uint64_t address)
{
	const struct mapping *mapping = space_find(&tracker->kernel.space, address);

	if (address > INT64_MAX || !mapping)
		return address > INT64_MAX;
	return mapping->start && (address <= UINT32_MAX || mapping->end <= INT64_MAX);
}

static const struct mapping *find_in_process(const struct tracked_process *process,
					     uint64_t address)
{
	const struct mapping *mapping = space_find(&process->space, address);

	if (!process->jit_space.root || (mapping && !dso_is_absolute(mapping->dso)))
		return mapping;
	return space_find(&process->jit_space, address) ?: mapping;
}

struct tally_error *tracker_place(struct tracker *tracker, const struct tracked_thread *thread,
				  unsigned mode, uint64_t address, struct code_point *point)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 1] = ".k.HguHH";
	bool any = mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	const struct mapping *mapping = NULL;
	struct mapping listed;

	if (any || mode == PERF_RECORD_MISC_USER) {
		mapping = find_in_process(thread->process, address);
		if (jit_may_be_listed(thread, mapping))
			TRY(jit_find_listed(&tracker->dsos, thread, address, &mapping, &listed));
	}
	if (any && !mapping && is_kernel_address(tracker, address))
		mode = PERF_RECORD_MISC_KERNEL;
	if (mode == PERF_RECORD_MISC_KERNEL)
		mapping = space_find(&tracker->kernel.space, address);
	*point = (struct code_point){ .position = address, .level = levels[mode] };
	if (!mapping)
		return point->level == 'k' ? locate_stray_kernel_code(tracker, point) : NULL;
	point->position = address - mapping->start + mapping->position;
	point->dso = mapping->dso;
	return NULL;
}

struct tally_error *tracker_locate(struct tracker *tracker, const struct tracked_thread *thread,
				   unsigned mode, uint64_t address, struct code_point *point)
{
	TRY(tracker_place(tracker, thread, mode, address, point));
	return tracker_name(tracker, point);
}

struct tally_error *tracker_name_all(struct tracker *tracker, struct code_point *points,
				     size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (points[i].dso && points[i].dso->image)
			image_prefetch(points[i].dso->image, points[i].position);
	for (size_t i = 0; i < count; i++)
		TRY(tracker_name(tracker, &points[i]));
	return NULL;
}
