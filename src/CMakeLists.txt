# tally_core needs only libc, and is what libtally is cut from.
tally_glob(core_sources base/*.c machine/*.c machine/vendor/*.c event/*.c metric/*.c source/*.c
  kernel/*.c soft/*.c count/*.c sample/*.c)
add_library(tally_core_objects OBJECT ${core_sources})
target_link_libraries(tally_core_objects PUBLIC tally_flags)
add_library(tally_core STATIC $<TARGET_OBJECTS:tally_core_objects>)
target_link_libraries(tally_core PUBLIC tally_flags)

if(NOT TALLY_STATIC AND NOT TALLY_FUZZ)
  include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)
endif()

if(NOT TALLY_COMMAND)
  return()
endif()

add_subdirectory(soft)

# tally_analysis reads recordings and names addresses, with the libraries which that takes.
tally_glob(analysis_sources perfdata/*.c symbol/*.c profile/*.c)
add_library(tally_analysis STATIC ${analysis_sources})
target_link_libraries(tally_analysis PUBLIC tally_core m)
tally_use(tally_analysis PUBLIC libdw libelf libzstd libtraceevent jansson zlib)

tally_glob(parts */build.cmake */*/build.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
