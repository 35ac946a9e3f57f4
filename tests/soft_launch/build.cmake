test_program(execs_under_signals soft_launch/execs_under_signals.c)
test_program(works_by_address soft_launch/works_by_address.c)

# A program finds the translator beside itself.
set_target_properties(soft_launch_counting_test soft_launch_records_test soft_launch_reuse_test
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  test_program(flags_at_fault soft_launch/flags_at_fault.c)
  test_program(three_answers soft_launch/three_answers.c)
  target_link_options(program_three_answers PRIVATE LINKER:-z,now,-z,relro)
  foreach(name IN ITEMS many_killed seven_times)
    test_program(${name} soft_launch/${name}.S)
    target_link_options(program_${name} PRIVATE -nostdlib -static)
  endforeach()
endif()

if(TARGET tally_translator)
  add_test(NAME soft_launch_imports COMMAND ${CMAKE_COMMAND} -DREADELF=${CMAKE_READELF}
    -DTRANSLATOR=$<TARGET_FILE:tally_translator> -P ${CMAKE_CURRENT_LIST_DIR}/imports.cmake)
endif()
