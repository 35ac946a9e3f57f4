# Each NAME.c here is a program for the guest. cross-build adds this file to the project.
function(add_guest_programs)
  tally_glob(programs ${PROJECT_SOURCE_DIR}/tests/guest/*.c)
  foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    add_executable(guest_${name} ${source})
    target_link_libraries(guest_${name} PRIVATE tally_core)
    set_target_properties(guest_${name} PROPERTIES OUTPUT_NAME ${name}
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/guest)
  endforeach()
endfunction()

cmake_language(DEFER CALL add_guest_programs)
