# The programs that prove the software PMU exact and invisible.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

test_program(step_oracle soft/oracle/main.c soft/oracle/instruction.c)
test_program(forbid_tracing soft/forbid_tracing.c)

tally_glob(counted_programs soft/counted/*.S)
foreach(source IN LISTS counted_programs)
  cmake_path(GET source STEM name)
  test_program(counted_${name} ${source})
  target_link_options(program_counted_${name} PRIVATE -nostdlib -static)
endforeach()

test_program(i386 soft/i386.S)
target_compile_options(program_i386 PRIVATE -m32)
target_link_options(program_i386 PRIVATE -m32 -nostdlib -static)

tally_glob(scenario_sources soft/scenarios/*.c)
add_library(scenario_objects OBJECT ${scenario_sources})
target_link_libraries(scenario_objects PRIVATE tally_warnings)
foreach(linking IN ITEMS pie static)
  test_program(scenarios_${linking} $<TARGET_OBJECTS:scenario_objects>)
  target_link_options(program_scenarios_${linking} PRIVATE -${linking})
endforeach()
