# tally_core needs only libc, and is what libtally is cut from.
tally_glob(core_sources base/*.c model/setup.c machine/*.c machine/vendor/*.c event/*.c metric/*.c
  record/*.c target/*.c kernel/*.c soft/abi/*.c soft/host/*.c launch/*.c count/*.c sample/*.c
  doctor/*.c)
add_library(tally_core_objects OBJECT ${core_sources})
target_link_libraries(tally_core_objects PUBLIC tally_flags)
add_library(tally_core STATIC $<TARGET_OBJECTS:tally_core_objects>)
target_link_libraries(tally_core PUBLIC tally_flags)

if(NOT (TALLY_STATIC AND CMAKE_CROSSCOMPILING) AND NOT TALLY_FUZZ)
  include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)
endif()

if(NOT TALLY_COMMAND)
  return()
endif()

add_subdirectory(translator)

# tally_analysis reads recordings and names addresses, with the libraries which that takes.
tally_glob(analysis_sources perfdata/*.c symbol/*.c symbol/*/*.c profile/*.c profile/track/*.c
  profile/feed/*.c profile/exact/*.c profile/probe/*.c profile/annotate/*.c profile/diff/*.c measure/*.c
  profile/live/*.c count/stored/*.c exact/*.c exact/*/*.c)
add_library(tally_analysis STATIC ${analysis_sources})
target_link_libraries(tally_analysis PUBLIC tally_core m)
tally_use(tally_analysis PUBLIC libdw libelf libzstd liblzma libtraceevent jansson zlib)
if(tally_analysis_packages_libtraceevent_VERSION VERSION_LESS 1.3)
  set_source_files_properties(perfdata/payload.c PROPERTIES
    COMPILE_DEFINITIONS TALLY_TRACEEVENT_BEFORE_1_3)
endif()

tally_glob(parts */build.cmake */*/build.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

if(TARGET tally)
  include(${PROJECT_SOURCE_DIR}/cmake/RecordingLibrary.cmake)
endif()
