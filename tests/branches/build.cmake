add_executable(deliver branches/deliver.c)
target_link_libraries(deliver PRIVATE tally_analysis tally_bpf)
target_link_libraries(branches_trim_test PRIVATE tally_snapshot)
target_link_libraries(branches_fold_test PRIVATE tally_snapshot)

foreach(linking IN ITEMS pie static)
  test_program(story_${linking} branches/story.c)
  target_compile_options(program_story_${linking} PRIVATE -O0 -g)
  target_link_options(program_story_${linking} PRIVATE -${linking})
endforeach()
target_compile_definitions(program_story_pie PRIVATE STORY_LOADS_PLUGIN)

include(branches/fake_lbr.cmake)
