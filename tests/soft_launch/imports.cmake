# A library would use the program's %fs and vector registers, so the translator must load none.
execute_process(COMMAND ${READELF} --dynamic --program-headers ${TRANSLATOR}
  OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
if(NOT headers MATCHES "LOAD")
  message(FATAL_ERROR "cannot read the translator's headers")
endif()
if(headers MATCHES "NEEDED|INTERP|TLS")
  message(FATAL_ERROR "the translator has a ${CMAKE_MATCH_0} entry")
endif()
