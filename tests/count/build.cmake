# Beside tally-soft, which it looks for there.
set_target_properties(count_others_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
