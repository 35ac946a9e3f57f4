/* A recording's topology, by which its counts can be added up later. */
#include "machine/topology.h"
#include "perfdata/write_bytes.h"
#include "perfdata/write_features.h"

enum sharing {
	SAME_SOCKET,
	SAME_DIE,
	SAME_CORE,
	SAME_NODE,
};

struct topology {
	const cpuset *online;
	ARRAY(struct cpu_position) positions; /* by CPU */
};

static bool share(enum sharing what, const struct cpu_position *a, const struct cpu_position *b)
{
	if (what == SAME_NODE)
		return a->node == b->node;
	return a->socket == b->socket && (what == SAME_SOCKET || a->die == b->die) &&
	       (what != SAME_CORE || a->core == b->core);
}

/* Sets `list` to the CPUs that share with `cpu`, or leaves it empty if an earlier one does. */
static struct tally_error *list_siblings(const struct topology *topology, enum sharing what,
					 int cpu, struct text *list)
{
	const struct cpu_position *positions = topology->positions.items;
	AUTO_ARRAY cpuset siblings = { 0 };

	array_for_each(other, topology->online) {
		if (!share(what, &positions[cpu], &positions[*other]))
			continue;
		if (*other < cpu)
			return NULL;
		TRY(cpuset_add(&siblings, *other));
	}
	cpuset_format(&siblings, list);
	return text_check(list);
}

static struct tally_error *put_siblings(struct text *out, const struct topology *topology,
					enum sharing what)
{
	AUTO_TEXT struct text entries = { 0 };
	size_t count = 0;

	array_for_each(cpu, topology->online) {
		AUTO_TEXT struct text list = { 0 };

		TRY(list_siblings(topology, what, *cpu, &list));
		if (!list.length)
			continue;
		if (what == SAME_NODE) {
			put_u32(&entries, topology->positions.items[*cpu].node);
			put_u64(&entries, 0); /* its memory, in all and free */
			put_u64(&entries, 0);
		}
		put_string(&entries, list.bytes);
		count++;
	}
	put_u32(out, count);
	text_append(out, text_string(&entries), entries.length);
	return text_check(&entries);
}

static void topology_free(struct topology *topology)
{
	array_free(&topology->positions);
}

struct tally_error *describe_topology(struct features *features, struct tally_machine *machine,
				      size_t cpu_count)
{
	struct text *out = feature_section(features, FEATURE_CPU_TOPOLOGY);
	CLEANUP(topology_free) struct topology topology = { 0 };

	TRY(machine_online_cpus(machine, &topology.online));
	TRY(array_resize(&topology.positions, cpu_count));
	array_for_each(cpu, topology.online)
		TRY(machine_cpu_position(machine, *cpu, 0, &topology.positions.items[*cpu]));
	TRY(put_siblings(out, &topology, SAME_SOCKET));
	TRY(put_siblings(out, &topology, SAME_CORE));
	array_for_each(position, &topology.positions) {
		put_u32(out, position->core);
		put_u32(out, position->socket);
	}
	TRY(put_siblings(out, &topology, SAME_DIE));
	array_for_each(position, &topology.positions)
		put_u32(out, position->die);
	return put_siblings(feature_section(features, FEATURE_NUMA_TOPOLOGY), &topology, SAME_NODE);
}
