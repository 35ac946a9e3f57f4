# The work that selftest measures. Never sanitised, and its loop keeps its name when stripped.
add_executable(tally_workload ${CMAKE_CURRENT_LIST_DIR}/workload/main.c)
target_link_libraries(tally_workload PRIVATE tally_warnings)
target_link_options(tally_workload PRIVATE -rdynamic)
set_target_properties(tally_workload PROPERTIES OUTPUT_NAME tally-workload
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(tally_full tally_workload)
install(TARGETS tally_workload DESTINATION ${TALLY_HELPER_DIR})
