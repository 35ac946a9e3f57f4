#include "machine/machine.h"

#include "base/sized.h"

static struct tally_error *set_events_dir(struct tally_machine *machine, const char *folder)
{
	if (!folder)
		folder = secure_getenv("TALLY_EVENTS_DIR");
	if (!folder || !*folder)
		return NULL;
	machine->events_dir = arena_strdup(&machine->arena, folder);
	return machine->events_dir ? NULL : error_no_memory();
}

struct tally_error *tally_machine_open(const struct tally_machine_options *options,
				       struct tally_machine **machine)
{
	struct tally_machine_options chosen;

	*machine = NULL;
	TRY(sized_copy(&chosen, sizeof(chosen), options));

	AUTO_MACHINE struct tally_machine *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory();
	atomic_init(&opened->references, 1);
	TRY(set_events_dir(opened, chosen.events_dir));
	if (chosen.snapshot)
		TRY(snapshot_load(chosen.snapshot, &opened->snapshot));
	*machine = TAKE(opened);
	return NULL;
}

struct tally_error *machine_acquire(struct tally_machine *machine, struct tally_machine **acquired)
{
	if (!machine)
		return tally_machine_open(NULL, acquired);
	atomic_fetch_add(&machine->references, 1);
	*acquired = machine;
	return NULL;
}

void tally_machine_close(struct tally_machine *machine)
{
	if (!machine || atomic_fetch_sub(&machine->references, 1) > 1)
		return;
	if (machine->vendor)
		machine->free_vendor(machine->vendor);
	array_for_each(pmu, &machine->pmus)
		pmu_release(*pmu);
	pmu_release(machine->soft_pmu);
	array_free(&machine->pmus);
	array_free(&machine->offline_pmus);
	array_free(&machine->online_cpus);
	snapshot_free(machine->snapshot);
	arena_free(&machine->arena);
	free(machine);
}
