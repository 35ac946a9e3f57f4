#include "count/buckets.h"

#include <stdio.h>
#include <string.h>

#include "machine/topology.h"

enum {
	NAME_SIZE = 80
};

const char *aggregation_key(enum aggregation aggregation)
{
	static const char *const keys[] = {
		[AGGREGATE_CPU] = "cpu",         [AGGREGATE_CORE] = "core",
		[AGGREGATE_CLUSTER] = "cluster", [AGGREGATE_CACHE] = "cache",
		[AGGREGATE_DIE] = "die",         [AGGREGATE_SOCKET] = "socket",
		[AGGREGATE_NODE] = "node",       [AGGREGATE_THREAD] = "thread",
	};

	return keys[aggregation];
}

static void name_position(enum aggregation aggregation, const struct cpu_position *at,
			  char name[NAME_SIZE])
{
	if (aggregation == AGGREGATE_NODE)
		snprintf(name, NAME_SIZE, "N%d", at->node);
	else if (aggregation == AGGREGATE_SOCKET)
		snprintf(name, NAME_SIZE, "S%d", at->socket);
	else if (aggregation == AGGREGATE_DIE)
		snprintf(name, NAME_SIZE, "S%d-D%d", at->socket, at->die);
	else if (aggregation == AGGREGATE_CLUSTER)
		snprintf(name, NAME_SIZE, "S%d-D%d-CLS%d", at->socket, at->die, at->cluster);
	else if (aggregation == AGGREGATE_CACHE)
		snprintf(name, NAME_SIZE, "S%d-D%d-L%d-ID%d", at->socket, at->die, at->cache_level,
			 at->cache_id);
	else
		snprintf(name, NAME_SIZE, "S%d-D%d-C%d", at->socket, at->die, at->core);
}

static struct tally_error *set_name(char **slot, const char *name)
{
	if (*slot && !strcmp(*slot, name))
		return NULL;
	free(*slot);
	*slot = strdup(name);
	return *slot ? NULL : error_no_memory();
}

/* Each place is a bucket of its own. */
static struct tally_error *map_one_to_one(struct bucket_map *map, const struct count_table *table)
{
	char name[NAME_SIZE];

	while (map->names.count > table->places.count)
		free(map->names.items[--map->names.count]);
	TRY(array_resize(&map->names, table->places.count));
	for (size_t i = 0; i < table->places.count; i++) {
		const struct count_place *place = &table->places.items[i];

		if (place->cpu < 0)
			snprintf(name, sizeof(name), "%s-%d", place->comm, place->tid);
		else
			snprintf(name, sizeof(name),
				 map->aggregation == AGGREGATE_CPU ? "%d" : "CPU%d", place->cpu);
		map->bucket_of.items[i] = i;
		TRY(set_name(&map->names.items[i], name));
	}
	return NULL;
}

struct named_place {
	char name[NAME_SIZE];
	size_t place;
};

typedef ARRAY(struct named_place) named_places;

static int compare_places(const void *left, const void *right)
{
	const struct named_place *a = left, *b = right;
	int order = strverscmp(a->name, b->name);

	return order ? order : COMPARE(a->place, b->place);
}

/* The places, sorted by the name of their core, die or the like. */
static struct tally_error *name_places(const struct bucket_map *map,
				       const struct count_table *table, named_places *named)
{
	TRY(array_resize(named, table->places.count));
	for (size_t i = 0; i < named->count; i++) {
		int cpu = table->places.items[i].cpu;
		struct cpu_position position;

		TRY(machine_cpu_position(table->events->machine, cpu, map->cache_level, &position));
		if (map->aggregation == AGGREGATE_CACHE && map->cache_level &&
		    !position.cache_level)
			return error_with_remedy(
				error_input("CPU %d has no L%d cache", cpu, map->cache_level),
				"--per-cache alone takes the highest level");
		name_position(map->aggregation, &position, named->items[i].name);
		named->items[i].place = i;
	}
	array_sort(named, compare_places);
	return NULL;
}

static struct tally_error *map_by_topology(struct bucket_map *map, const struct count_table *table)
{
	AUTO_ARRAY named_places named = { 0 };

	TRY(name_places(map, table, &named));
	array_for_each(place, &named) {
		if (place == named.items || strcmp(place->name, place[-1].name)) {
			TRY(array_push(&map->names, NULL));
			TRY(set_name(array_last(&map->names), place->name));
		}
		map->bucket_of.items[place->place] = map->names.count - 1;
	}
	return NULL;
}

/* Only events with the percore term need this, and it takes several reads for each CPU. */
static struct tally_error *map_cores(struct bucket_map *map, const struct count_table *table)
{
	AUTO_ARRAY named_places named = { 0 };
	bool wanted = false;
	size_t first = 0;

	array_for_each(event, &table->events->events)
		wanted |= event->percore;
	if (!wanted)
		return NULL;
	TRY(name_places(map, table, &named));
	TRY(array_resize(&map->core_of, named.count));
	array_for_each(place, &named) {
		if (place == named.items || strcmp(place->name, place[-1].name))
			first = place->place;
		map->core_of.items[place->place] = first;
	}
	return NULL;
}

struct tally_error *bucket_map_update(struct bucket_map *map, const struct count_table *table)
{
	bool is_first = !map->names.count;

	TRY(array_resize(&map->bucket_of, table->places.count));
	if (map->aggregation == AGGREGATE_THREAD)
		return map_one_to_one(map, table);
	if (!is_first)
		return NULL; /* a count's CPUs do not change */
	if (map->aggregation == AGGREGATE_ALL)
		return array_push(&map->names, NULL);
	if (map->aggregation != AGGREGATE_CPU)
		return map_by_topology(map, table);
	TRY(map_cores(map, table));
	return map_one_to_one(map, table);
}

void bucket_map_free(struct bucket_map *map)
{
	array_for_each(name, &map->names)
		free(*name);
	array_free(&map->names);
	array_free(&map->bucket_of);
	array_free(&map->core_of);
}
