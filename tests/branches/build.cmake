add_executable(deliver branches/deliver.c)
target_link_libraries(deliver PRIVATE tally_analysis tally_bpf)
