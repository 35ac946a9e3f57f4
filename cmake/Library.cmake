# libtally, shared and static, and the files that let other builds find it.
include(CMakePackageConfigHelpers)

set(version_script ${PROJECT_SOURCE_DIR}/src/libtally.map)

add_library(tally SHARED $<TARGET_OBJECTS:tally_core_objects>)
target_link_libraries(tally PRIVATE $<BUILD_INTERFACE:tally_flags>)
target_link_options(tally PRIVATE
  LINKER:--version-script=${version_script} LINKER:--no-undefined-version)
set_target_properties(tally PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${version_script})

# An archive would expose every internal name to the program that links it. So the objects are
# first joined into one, and their hidden symbols made local.
set(helper_folder_script ${CMAKE_CURRENT_LIST_DIR}/HelperFolder.cmake)
set(joined ${CMAKE_CURRENT_BINARY_DIR}/libtally.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r -o ${joined} $<TARGET_OBJECTS:tally_core_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined}
  COMMAND ${CMAKE_COMMAND} -DOBJCOPY=${CMAKE_OBJCOPY} -DFILE=${joined}
    -DFOLDER=${PROJECT_BINARY_DIR} -P ${helper_folder_script}
  DEPENDS tally_core_objects $<TARGET_OBJECTS:tally_core_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(tally_static STATIC ${joined})
target_link_options(tally_static INTERFACE LINKER:--gc-sections)
set_target_properties(tally_static PROPERTIES OUTPUT_NAME tally LINKER_LANGUAGE C)

foreach(library tally tally_static)
  add_library(tally::${library} ALIAS ${library})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

install(TARGETS tally tally_static EXPORT tally)
install(CODE "
  include(\"${helper_folder_script}\")
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
  cmake_path(APPEND prefix \"${CMAKE_INSTALL_LIBDIR}\" libtally.a OUTPUT_VARIABLE archive)
  cmake_path(APPEND prefix \"${TALLY_HELPER_DIR}\" OUTPUT_VARIABLE folder)
  tally_set_helper_folder(\"${CMAKE_OBJCOPY}\" \"\$ENV{DESTDIR}\${archive}\" \"\${folder}\")")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tally TYPE INCLUDE)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tally)
install(EXPORT tally NAMESPACE tally:: FILE tallyConfig.cmake DESTINATION ${config_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/tallyConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tallyConfigVersion.cmake DESTINATION ${config_dir})

# Relative to itself, so that it holds wherever the tree is installed or unpacked.
file(RELATIVE_PATH includes_from_pkgconfig
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${PROJECT_SOURCE_DIR}/cmake/tally.pc.in ${PROJECT_BINARY_DIR}/tally.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tally.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
configure_file(${PROJECT_SOURCE_DIR}/cmake/tally-uninstalled.pc.in
  ${PROJECT_BINARY_DIR}/tally-uninstalled.pc @ONLY)
