# Each */NAME_test.c is a cmocka program; cli/ holds the tests of the command, for pytest.
add_library(tally_testing INTERFACE)
target_include_directories(tally_testing INTERFACE .)
target_compile_definitions(tally_testing INTERFACE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared" BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(tally_testing INTERFACE tally_cli tally_analysis)
tally_use(tally_testing INTERFACE cmocka)

tally_glob(unit_tests */*_test.c)
foreach(source IN LISTS unit_tests)
  string(REGEX REPLACE ".*/([^/]+)/([^/]+)\\.c$" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tally_testing)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# test_program(NAME SOURCE...): a program for the tests to measure, so never sanitised.
function(test_program name)
  add_executable(program_${name} ${ARGN})
  target_link_libraries(program_${name} PRIVATE tally_warnings)
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
endfunction()

tally_glob(programs programs/*.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  test_program(${name} ${source})
endforeach()

# What a folder needs beyond that, it builds itself.
tally_glob(parts */build.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
add_test(NAME cli COMMAND ${PYTEST} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# Some of these count a whole CPU, and would see another test's work.
set_tests_properties(cli PROPERTIES ENVIRONMENT TALLY_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 3600
  RUN_SERIAL TRUE)
