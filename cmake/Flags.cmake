# Compiler settings, and the helpers that every other CMake file uses.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(TALLY_HELPER_DIR ${CMAKE_INSTALL_LIBEXECDIR}/tally)
file(RELATIVE_PATH helpers_from_bin /${CMAKE_INSTALL_BINDIR} /${TALLY_HELPER_DIR})
file(RELATIVE_PATH helpers_from_lib /${CMAKE_INSTALL_LIBDIR} /${TALLY_HELPER_DIR})

# Warnings and include paths, for all of our code.
add_library(tally_warnings INTERFACE)
target_include_directories(tally_warnings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tally_warnings INTERFACE _GNU_SOURCE _FILE_OFFSET_BITS=64
  TALLY_VERSION="${PROJECT_VERSION}" TALLY_HELPERS_FROM_BIN="${helpers_from_bin}"
  TALLY_HELPERS_FROM_LIB="${helpers_from_lib}"
  TALLY_HELPERS_INSTALLED="${CMAKE_INSTALL_FULL_LIBEXECDIR}/tally")
target_compile_options(tally_warnings INTERFACE -Wall -Wextra -Wshadow -Wconversion
  -Wno-sign-conversion -Wformat=2 -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections -fno-math-errno
  $<$<BOOL:${TALLY_WERROR}>:-Werror>)

# The same plus the sanitizers, for all code that can run under them.
add_library(tally_flags INTERFACE)
target_link_libraries(tally_flags INTERFACE tally_warnings)
target_link_options(tally_flags INTERFACE LINKER:--gc-sections LINKER:--as-needed)
if(TALLY_SANITIZE OR TALLY_FUZZ)
  set(TALLY_SANITIZER_FLAGS
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(tally_flags INTERFACE ${TALLY_SANITIZER_FLAGS}
    $<$<BOOL:${TALLY_FUZZ}>:-fsanitize=fuzzer-no-link>)
  target_link_options(tally_flags INTERFACE ${TALLY_SANITIZER_FLAGS})
endif()
if(TALLY_STATIC)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -static")
endif()

# tally_glob(VARIABLE PATTERN...)
macro(tally_glob variable)
  file(GLOB ${variable} CONFIGURE_DEPENDS ${ARGN})
endmacro()

# tally_use(TARGET SCOPE PACKAGE...): link pkg-config packages.
function(tally_use target scope)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(${target}_packages REQUIRED QUIET ${ARGN})
  set(prefix ${target}_packages)
  if(TALLY_STATIC)
    string(APPEND prefix _STATIC)
  endif()
  target_include_directories(${target} SYSTEM ${scope} ${${prefix}_INCLUDE_DIRS})
  target_link_directories(${target} ${scope} ${${prefix}_LIBRARY_DIRS})
  target_link_libraries(${target} ${scope} ${${prefix}_LIBRARIES})
endfunction()
