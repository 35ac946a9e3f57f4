# libtally-recording, shared and static. It is a library of its own, so that a program that only
# counts needs neither elfutils nor zstd. Each is what its one object pulls out of our archives.
set(version_script ${PROJECT_SOURCE_DIR}/src/libtally-recording.map)

add_library(tally_recording_object OBJECT ${PROJECT_SOURCE_DIR}/src/profile/reader/recording.c)
target_link_libraries(tally_recording_object PRIVATE tally_analysis)

add_library(tally_recording SHARED $<TARGET_OBJECTS:tally_recording_object>)
target_link_libraries(tally_recording PRIVATE $<BUILD_INTERFACE:tally_analysis> INTERFACE tally)
target_link_options(tally_recording PRIVATE
  LINKER:--version-script=${version_script} LINKER:--no-undefined-version)
set_target_properties(tally_recording PROPERTIES EXPORT_NAME recording
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${version_script})

set(joined ${CMAKE_CURRENT_BINARY_DIR}/libtally-recording.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r -o ${joined} $<TARGET_OBJECTS:tally_recording_object>
    $<TARGET_FILE:tally_analysis> $<TARGET_FILE:tally_core> ${LIBIBERTY_LIBRARY}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tally_recording_* ${joined}
  DEPENDS tally_recording_object $<TARGET_OBJECTS:tally_recording_object> tally_analysis tally_core
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(tally_recording_static STATIC ${joined})
target_link_libraries(tally_recording_static INTERFACE tally_static -ldw -lelf -lzstd -lz -llzma
  -ldeflate)
set_target_properties(tally_recording_static PROPERTIES
  EXPORT_NAME recording_static LINKER_LANGUAGE C)

foreach(name recording recording_static)
  add_library(tally::${name} ALIAS tally_${name})
  set_target_properties(tally_${name} PROPERTIES OUTPUT_NAME tally-recording
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

install(TARGETS tally_recording tally_recording_static EXPORT tally)
configure_file(${PROJECT_SOURCE_DIR}/cmake/tally-recording.pc.in
  ${PROJECT_BINARY_DIR}/tally-recording.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tally-recording.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
