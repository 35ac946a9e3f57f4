# The models are built into the translator alone, so their tests get a copy, sanitised like the rest.
tally_glob(model_sources ../src/model/*.c)
add_library(model_under_test STATIC ${model_sources} model/made_up.c)
target_link_libraries(model_under_test PRIVATE tally_testing)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(model_under_test PRIVATE ../src/translator/arch/x86_64/replay.c)
endif()
target_link_libraries(model_parts_test PRIVATE model_under_test)
target_link_libraries(model_trace_test PRIVATE model_under_test)
