# libc would use the program's %fs and vector registers, so the translator must not call into it.
execute_process(COMMAND ${NM} --dynamic --undefined-only --format=posix ${TRANSLATOR}
  OUTPUT_VARIABLE imports COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+ U" imports "${imports}")
if(NOT imports MATCHES "ZydisDecoderDecodeFull")
  message(FATAL_ERROR "cannot read the translator's imports")
endif()
list(FILTER imports EXCLUDE REGEX "^(Zydis|__libc_start_main|getauxval)")
if(imports)
  message(FATAL_ERROR "the translator imports ${imports}")
endif()
