# Each NAME.c here is a program for the guest. cross-build adds this file to the project.
function(add_guest_program source)
  cmake_path(GET source STEM name)
  add_executable(guest_${name} ${source})
  target_link_libraries(guest_${name} PRIVATE ${ARGN})
  set_target_properties(guest_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/guest)
endfunction()

function(add_guest_programs)
  tally_glob(programs tests/guest/*.c)
  foreach(source IN LISTS programs)
    add_guest_program(${source} tally_core)
  endforeach()
  add_guest_program(tests/symbol/unwind_self.c tally_analysis)
  add_guest_program(tests/branches/deliver.c tally_analysis tally_bpf)
  include(tests/branches/fake_lbr.cmake)
endfunction()

cmake_language(DEFER CALL add_guest_programs)
