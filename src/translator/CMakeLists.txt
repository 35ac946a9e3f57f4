# The translator: a program of its own, which loads and runs the measured one.
option(TALLY_SOFT "Build the software PMU (x86-64 only; needs Zydis)" ON)

if(NOT TALLY_SOFT OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_compile_definitions(tally_core_objects PRIVATE TALLY_WITHOUT_TRANSLATOR)
  return()
endif()

# The translator is static in a way of its own, and what makes its tables may use a shared Zydis.
string(REGEX REPLACE "(^| )-static( |$)" " " CMAKE_EXE_LINKER_FLAGS "${CMAKE_EXE_LINKER_FLAGS}")

find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
find_library(ZYDIS_LIBRARY Zydis)
if(NOT ZYDIS_INCLUDE_DIR OR NOT ZYDIS_LIBRARY)
  message(FATAL_ERROR "The software PMU needs Zydis 4: install it, or pass -DTALLY_SOFT=OFF")
endif()

# Zydis is asked about every opcode here, once, and the translator gets its answers as tables.
set(arch ${CMAKE_CURRENT_SOURCE_DIR}/arch/x86_64)
add_library(tally_opcode_facts STATIC ${arch}/tabulate/facts.c ${arch}/tabulate/usage.c
  ${arch}/tabulate/classes.c)
target_include_directories(tally_opcode_facts SYSTEM PUBLIC ${ZYDIS_INCLUDE_DIR})
target_link_libraries(tally_opcode_facts PUBLIC tally_warnings ${ZYDIS_LIBRARY})
add_executable(tally_tabulate ${arch}/tabulate/main.c ${arch}/tabulate/instances.c)
target_link_libraries(tally_tabulate PRIVATE tally_opcode_facts)
add_custom_command(OUTPUT opcodes.c COMMAND tally_tabulate opcodes.c DEPENDS tally_tabulate)

# The vector registers and %fs stay the program's while the translator runs, so its code may
# touch neither, and it is linked with no library.
add_library(tally_translator_flags INTERFACE)
target_link_libraries(tally_translator_flags INTERFACE tally_warnings)
target_compile_options(tally_translator_flags INTERFACE -fPIE -mgeneral-regs-only
  -fno-stack-protector -fno-sanitize=all -fcf-protection=none -U_FORTIFY_SOURCE -fno-builtin-bcmp)

add_library(tally_decoder STATIC ${arch}/decoder.c ${arch}/describe.c opcodes.c)
target_link_libraries(tally_decoder PRIVATE tally_translator_flags)

tally_glob(translator_sources core/*.c linux/*.c linux/*/*.c tools/*.c tools/*/*.c ${arch}/*.c ${arch}/*.S
  ${arch}/replay/*.c ../soft/abi/*.c ../model/*.c)
list(REMOVE_ITEM translator_sources ${arch}/decoder.c ${arch}/describe.c)
add_executable(tally_translator ${translator_sources})
set_source_files_properties(${arch}/strings.c PROPERTIES COMPILE_OPTIONS "-fno-builtin;-fno-lto")
target_link_libraries(tally_translator PRIVATE tally_translator_flags tally_decoder gcc)

# The program's own stack gets its own permissions. musl-gcc names a loader unless told not to.
target_link_options(tally_translator PRIVATE -static-pie -nostdlib -fno-sanitize=all
  LINKER:-z,noexecstack LINKER:--gc-sections LINKER:--no-dynamic-linker)

# Translating is many small calls between files.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_optimise_whole LANGUAGES C)
set_target_properties(tally_translator PROPERTIES OUTPUT_NAME tally-soft
  INTERPROCEDURAL_OPTIMIZATION ${can_optimise_whole}
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS tally_translator DESTINATION ${TALLY_HELPER_DIR})
