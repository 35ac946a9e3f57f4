# What compare and check share. The baseline goes in the archive, for its test and fuzzer to link.
set(baseline_pattern "/(baseline|functions|gauge)\\.c$")
tally_glob(baseline_sources trial/*.c)
set(trial_sources ${baseline_sources})
list(FILTER baseline_sources INCLUDE REGEX ${baseline_pattern})
list(FILTER trial_sources EXCLUDE REGEX ${baseline_pattern})
target_sources(tally_cli PRIVATE ${baseline_sources})
target_sources(tally_full PRIVATE ${trial_sources})
