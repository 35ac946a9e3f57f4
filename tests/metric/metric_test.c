/* From events and made-up readings to figures, on machines' snapshots. */
#include "metric/metric.h"

#include <stdio.h>

#include "event/emulated.h"
#include "testing.h"

enum {
	LINE_LIMIT = 64
};

struct bench {
	struct tally_machine *machine;
	struct tally_events *list;
	struct metric_set *set;
	struct tally_reading readings[LINE_LIMIT];
	figure_list figures;
};

static void bench_free(struct bench *bench)
{
	array_free(&bench->figures);
	metric_set_free(bench->set);
	tally_events_free(bench->list);
	tally_machine_close(bench->machine);
}

#define BENCH(name, machine, events)                   \
	CLEANUP(bench_free) struct bench name = { 0 }; \
	open_bench(&(name), TEST_DATA "/machines/" machine ".sysfs", events)

static void open_bench(struct bench *bench, const char *snapshot, const char *events)
{
	struct tally_machine_options options = { sizeof(options), snapshot, "" };

	assert_ok(tally_machine_open(&options, &bench->machine));
	assert_ok(events_new(bench->machine, &bench->list));
	assert_ok(metric_set_new(bench->machine, &bench->set));
	if (events)
		assert_ok(events_add(bench->list, events));
}

/* Gives the events these counts, in the order in which they will be opened. */
#define COUNT(bench, ...) \
	count(bench, (const double[]){ __VA_ARGS__ }, COUNT_OF(((const double[]){ __VA_ARGS__ })))

static void count(struct bench *bench, const double *counts, size_t lines)
{
	struct metric_input inputs[LINE_LIMIT];

	assert_ok(metric_set_add_events(bench->set, bench->list));
	assert_ok(events_regroup(bench->list));
	assert_int_equal(bench->list->events.count, lines);
	for (size_t i = 0; i < lines; i++) {
		const struct tally_event *event = &bench->list->events.items[i];

		inputs[i] = (struct metric_input){ event };
		bench->readings[i] = (struct tally_reading){
			event->label,
			.value = counts[i] * event->scale,
			.flags = event->source == SOURCE_SOFT
					 ? TALLY_EMULATED |
						   (event_is_modelled(event) ? TALLY_MODELLED : 0)
					 : 0,
		};
	}
	assert_ok(metric_set_bind(bench->set, inputs, lines));
}

/* Two seconds pass. Each figure is "LINE:VALUE NAME;". */
static void assert_figures(struct bench *bench, const char *expected)
{
	AUTO_TEXT struct text all = { 0 };

	assert_ok(metric_set_evaluate(bench->set, bench->readings, 2 * NS_PER_SECOND,
				      &bench->figures));
	array_for_each(figure, &bench->figures) {
		text_printf(&all, "%zu:", figure->input);
		if (figure->missing)
			text_printf(&all, "<%s>", figure->missing);
		else
			text_printf(&all, "%g", figure->value);
		text_printf(&all, " %s;", figure->is_rate ? figure->unit : figure->name);
	}
	assert_string_equal(text_string(&all), expected);
}

TEST(derived_figures_are_perfs)
{
	BENCH(bench, "zen3",
	      "task-clock,cycles,instructions,branches,branch-misses,stalled-cycles-frontend,"
	      "stalled-cycles-backend,faults,cs,cache-references,cache-misses");

	COUNT(&bench, 5e8, 2e9, 1e9, 2e8, 1e7, 5e8, 8e8, 2500, 3, 1e9, 1e8);
	assert_figures(&bench, "0:0.25 CPUs utilized;1:4 GHz;2:0.5 insn per cycle;"
			       "2:0.8 stalled cycles per insn;3:400 M/sec;"
			       "4:5 branch-misses of all branches;5:25 frontend cycles idle;"
			       "6:40 backend cycles idle;7:5 K/sec;8:6 /sec;9:2 G/sec;"
			       "10:10 cache-misses of all cache refs;");
	bench.readings[6].status = TALLY_NOT_SUPPORTED;
	assert_ok(metric_set_evaluate(bench.set, bench.readings, 1, &bench.figures));
	assert_true(bench.figures.items[3].value == 0.5);
}

TEST(cache_misses_pair_with_their_loads)
{
	BENCH(bench, "zen3", "l1d-load-miss,L1-dcache-loads,LLC-load-misses,dTLB-store-misses");

	COUNT(&bench, 5, 200, 1, 1);
	assert_figures(&bench, "0:2.5 L1-dcache-load-misses of all L1-dcache accesses;");
}

TEST(lines_pair_by_privilege_group_and_cgroup)
{
	BENCH(bench, "zen3",
	      "cycles:k,cycles:u,instructions:u,instructions,{instructions:u,cycles:u},"
	      "instructions:k");

	bench.list->events.items[6].cgroup = "other";
	COUNT(&bench, 1, 10, 20, 99, 30, 10, 99);
	assert_figures(&bench, "2:2 insn per cycle;4:3 insn per cycle [instructions:u];");
}

TEST(kinds_of_core_stay_apart)
{
	BENCH(bench, "alderlake", "cycles,instructions");

	assert_ok(metric_set_add_named(bench.set, "cpi"));
	COUNT(&bench, 100, 200, 50, 800);
	assert_figures(&bench, "0:2 CPI [cpu_atom];1:0.25 CPI [cpu_core];"
			       "2:0.5 insn per cycle [cpu_atom];3:4 insn per cycle [cpu_core];");
}

TEST(a_bad_reading_makes_a_figure_missing)
{
	BENCH(bench, "vm", "task-clock,faults");

	assert_ok(metric_set_add_formula(bench.set, "f = page\\-faults/task\\-clock"));
	COUNT(&bench, 0, 8);
	bench.readings[0].flags = TALLY_IDLE;
	assert_figures(&bench,
		       "0:0 CPUs utilized;1:<division by zero> f;1:<division by zero> /sec;");
	bench.readings[0].value = 4;
	assert_figures(&bench, "0:0.002 CPUs utilized;1:2 f;1:2 K/sec;");
	bench.readings[1].status = TALLY_IMPLAUSIBLE;
	assert_figures(&bench, "0:0.002 CPUs utilized;1:<faults is implausible> f;"
			       "1:<faults is implausible> /sec;");
}

TEST(emulated_counts_never_meet_hardware)
{
	BENCH(bench, "zen3", NULL);

	bench.list->prefer_soft = true;
	assert_ok(events_add(bench.list, "instructions,cycles"));
	assert_ok(metric_set_add_named(bench.set, "IPC, insn_per_branch"));
	COUNT(&bench, 100, 50, 20);
	assert_figures(&bench,
		       "0:<it would mix emulated with hardware counts> IPC;0:5 insn_per_branch;");
}

TEST(modelled_counts_pair_only_with_emulated_ones)
{
	BENCH(bench, "zen3", NULL);

	assert_ok(events_add(bench.list, "soft/cycles/,instructions,soft/instructions/u"));
	assert_ok(metric_set_add_formula(bench.set, "mixed=instructions / soft@cycles@"));
	COUNT(&bench, 100, 50, 200);
	assert_figures(&bench,
		       "1:<it would mix modelled with hardware counts> mixed;2:2 insn per cycle;");
}

TEST(literals_describe_the_machine_and_prune_events)
{
	BENCH(bench, "alderlake", NULL);

	assert_ok(metric_set_add_formula(bench.set, "a=b * (faults if #SMT_on else no_such)"));
	assert_ok(metric_set_add_formula(
		bench.set, "b=#num_cpus * 100 + #num_cores * 10 + #num_packages + #core_wide"));
	assert_ok(metric_set_add_formula(
		bench.set, "c=source_count(cycles) + has_event(slots) + has_event(no_such) +"
			   "10 * strcmp_cpuid_str(GenuineIntel\\-6\\-97) + duration_time"));
	assert_ok(metric_set_add_formula(bench.set, "d=#system_tsc_freq"));
	COUNT(&bench, 2, 0);
	assert_figures(&bench, "0:2562 a;1:1281 b;1:15 c;1:<#system_tsc_freq is not known> d;");
}

TEST(a_name_sums_its_pmus)
{
	BENCH(bench, "cascadelake", NULL);

	assert_ok(metric_set_add_formula(bench.set, "m=uncore_imc@cas_count_read@"));
	COUNT(&bench, 16384, 16384, 16384, 16384, 16384, 32768); /* lines of 64 bytes, in MiB */
	assert_figures(&bench, "0:7 m;");
}

TEST(topdown_shares_stand_beside_their_events)
{
	BENCH(bench, "sapphirerapids", "topdown-retiring,topdown-heavy-ops,topdown-mem-bound");

	COUNT(&bench, 1000, 400, 150, 100);
	assert_figures(&bench, "1:40 Retiring;2:15 Heavy Operations;2:25 Light Operations;"
			       "3:10 Memory Bound;");
}

TEST(wrong_metrics_are_refused)
{
	static const char *const cases[][2] = {
		{ "a=a+1", "in terms of itself" },
		{ "a=page-faults", "unknown event 'page'" },
		{ "a=#smt", "unknown literal" },
		{ "a=cs\\,faults", "is a list" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		BENCH(bench, "vm", NULL);

		assert_ok(metric_set_add_formula(bench.set, cases[i][0]));
		assert_fails(metric_set_add_events(bench.set, bench.list), cases[i][1]);
		assert_fails(metric_set_add_formula(bench.set, "A=1"), "defined twice");
		assert_fails(metric_set_add_formula(bench.set, "1+1"), "metric's name");
		assert_fails(metric_set_add_named(bench.set, "ipc,"), "empty");
		assert_fails(metric_set_add_named(bench.set, "icp"), "unknown metric");
		assert_fails(metric_set_add_topdown(bench.set, 1), "no topdown");
	}
}

/* Written out in full, the last would have 2^40 terms. */
TEST(a_metric_used_twice_is_expanded_once)
{
	BENCH(bench, "vm", NULL);
	char definition[64];

	assert_ok(metric_set_add_formula(bench.set, "m0=faults"));
	for (int i = 1; i <= 40; i++) {
		snprintf(definition, sizeof(definition), "m%d=m%d+m%d", i, i - 1, i - 1);
		assert_ok(metric_set_add_formula(bench.set, definition));
	}
	COUNT(&bench, 1);
	assert_ok(metric_set_evaluate(bench.set, bench.readings, 1, &bench.figures));
	assert_true(array_last(&bench.figures)->value == 0x1p40);
}

RUN_TESTS(cmocka_unit_test(derived_figures_are_perfs),
	  cmocka_unit_test(cache_misses_pair_with_their_loads),
	  cmocka_unit_test(lines_pair_by_privilege_group_and_cgroup),
	  cmocka_unit_test(kinds_of_core_stay_apart),
	  cmocka_unit_test(a_bad_reading_makes_a_figure_missing),
	  cmocka_unit_test(emulated_counts_never_meet_hardware),
	  cmocka_unit_test(modelled_counts_pair_only_with_emulated_ones),
	  cmocka_unit_test(literals_describe_the_machine_and_prune_events),
	  cmocka_unit_test(a_name_sums_its_pmus),
	  cmocka_unit_test(topdown_shares_stand_beside_their_events),
	  cmocka_unit_test(wrong_metrics_are_refused),
	  cmocka_unit_test(a_metric_used_twice_is_expanded_once))
