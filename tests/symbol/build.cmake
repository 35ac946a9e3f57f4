add_executable(symbolize symbol/symbolize.c)
target_link_libraries(symbolize PRIVATE tally_analysis)
