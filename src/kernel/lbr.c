#include "kernel/lbr.h"

#include "kernel/refusal.h"
#include "machine/topology.h"

/*
 * It asks for cycles, since some systems accept Intel's pseudo-event 0x1b00 and leave the record
 * off. AMD gives a record only to an event that samples, so it has a period that is never reached.
 * It is pinned, or the record would stop whenever other events took their turn.
 */
static struct tally_event event_for(struct pmu *pmu, bool with_kernel)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES | pmu_generic_bits(pmu),
		.sample_period = INT64_MAX,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
				      (with_kernel ? PERF_SAMPLE_BRANCH_KERNEL : 0),
		.pinned = 1,
	};

	return (struct tally_event){ .attr.perf = attr, .pmu = pmu };
}

static struct tally_error *explain(const struct tally_event *event, struct perf_scope scope,
				   int code)
{
	const char *cause =
		event->pmu->is_stand_in
			? "this machine has no PMU, and so no last branch record"
			: "this CPU has no last branch record, or its hypervisor hides it";

	if (!event->pmu->is_stand_in && code != ENOENT && code != EOPNOTSUPP && code != EINVAL)
		return error_with_context(perf_refusal(event, scope, code),
					  "cannot start the last branch record");
	return error_with_remedy(error_with_errno(error_unsupported("%s", cause), code),
				 "hardware snapshots need an Intel CPU, or AMD's Zen 4 or later, "
				 "usually outside a virtual machine; --soft covers the user "
				 "functions and crashes of a command");
}

static struct tally_error *start_on_cpu(struct lbr *lbr, const struct tally_event *event, int cpu)
{
	struct perf_scope scope = { .pid = -1, .cpu = cpu };
	uint64_t count;

	TRY(array_reserve(&lbr->fds, lbr->fds.count + 1));

	int fd = perf_open(&event->attr, scope, -1);

	if (fd < 0)
		return explain(event, scope, -fd);
	lbr->fds.items[lbr->fds.count++] = fd;
	/* A pinned event that finds no counter opens all the same, and reads as empty. */
	if (read(fd, &count, sizeof(count)))
		return NULL;
	return error_with_remedy(
		error_unsupported(
			"CPU %d has no counter free to keep the last branch record running", cpu),
		"stop the profiler or virtual machine that holds it");
}

struct tally_error *lbr_start(struct lbr *lbr, struct tally_machine *machine, bool with_kernel)
{
	const cpuset *online;

	TRY(machine_load_pmus(machine));
	TRY(machine_online_cpus(machine, &online));
	for (size_t i = 0; i < machine->core_pmu_count; i++) {
		struct tally_event event = event_for(machine->pmus.items[i], with_kernel);

		array_for_each(cpu, online)
			if (!event.pmu->cpus.count || cpuset_has(&event.pmu->cpus, *cpu))
				TRY(start_on_cpu(lbr, &event, *cpu));
	}
	return NULL;
}

void lbr_stop(struct lbr *lbr)
{
	array_for_each(fd, &lbr->fds)
		close_fd(fd);
	array_free(&lbr->fds);
}
