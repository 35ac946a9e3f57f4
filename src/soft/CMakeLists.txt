# The translator: a program of its own, which loads and runs the measured one.
option(TALLY_SOFT "Build the software PMU (x86-64 only; needs Zydis)" ON)

if(NOT TALLY_SOFT OR TALLY_STATIC OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_compile_definitions(tally_core_objects PRIVATE TALLY_WITHOUT_TRANSLATOR)
  return()
endif()

find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
find_library(ZYDIS_LIBRARY Zydis)
if(NOT ZYDIS_INCLUDE_DIR OR NOT ZYDIS_LIBRARY)
  message(FATAL_ERROR "The software PMU needs Zydis 4: install it, or pass -DTALLY_SOFT=OFF")
endif()

tally_glob(translator_sources x86_64/*.c x86_64/*.S)
add_executable(tally_translator ${translator_sources} session.c launch_exec.c launch_inspect.c)
target_include_directories(tally_translator SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_link_libraries(tally_translator PRIVATE tally_warnings ${ZYDIS_LIBRARY})

# The vector registers and %fs stay the program's while the translator runs, so its code may
# touch neither. The program's own stack gets its own permissions.
target_compile_options(tally_translator PRIVATE -fPIE -mgeneral-regs-only -fno-stack-protector
  -fno-sanitize=all -fcf-protection=none -U_FORTIFY_SOURCE -fno-builtin-bcmp)
set_source_files_properties(x86_64/strings.c PROPERTIES COMPILE_OPTIONS -fno-builtin)
target_link_options(tally_translator PRIVATE -pie -fno-sanitize=all LINKER:-z,now,-z,noexecstack
  LINKER:--gc-sections)

set_target_properties(tally_translator PROPERTIES OUTPUT_NAME tally-soft
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS tally_translator DESTINATION ${TALLY_HELPER_DIR})
