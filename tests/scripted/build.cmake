# Preloaded into the program under test, so never sanitised itself.
tally_glob(scripted_sources scripted/*.c)
add_library(scripted_kernel MODULE ${scripted_sources})
target_link_libraries(scripted_kernel PRIVATE tally_warnings)
