# tally_snapshot captures branch snapshots. Only the full command links it, and so libbpf.
tally_glob(snapshot_sources snapshot/*.c)
add_library(tally_snapshot STATIC ${snapshot_sources})
target_link_libraries(tally_snapshot PUBLIC tally_analysis tally_bpf)
