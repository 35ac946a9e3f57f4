# The manual pages are made from the programs' own help and from the headers, so they stay true.
if(CMAKE_CROSSCOMPILING OR TALLY_SANITIZE OR TALLY_FUZZ)
  return()
endif()

set(pages ${PROJECT_BINARY_DIR}/man)
tally_glob(page_sources ${CMAKE_CURRENT_LIST_DIR}/* ${PROJECT_SOURCE_DIR}/include/tally/*.h)
add_custom_command(OUTPUT ${pages}/man1/tally.1
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/generate $<TARGET_FILE:tally_command> ${pages}
  DEPENDS tally_command tally_full ${page_sources} ${PROJECT_SOURCE_DIR}/examples/count_region.c
  VERBATIM)
add_custom_target(tally_manual ALL DEPENDS ${pages}/man1/tally.1)
install(DIRECTORY ${pages}/man1 ${pages}/man3 TYPE MAN)
