tally_glob(selftest_sources ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(tally_analysis PRIVATE ${selftest_sources})

# The work that selftest measures. Never sanitised, and its loop keeps its name when stripped.
add_executable(tally_workload ${CMAKE_CURRENT_LIST_DIR}/workload/main.c)
target_link_libraries(tally_workload PRIVATE tally_warnings)
target_link_options(tally_workload PRIVATE -rdynamic)
set_target_properties(tally_workload PROPERTIES OUTPUT_NAME tally-workload
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS tally_workload DESTINATION ${TALLY_HELPER_DIR})
