# Each NAME.c is a program that a benchmark runs.
tally_glob(programs *.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE tally::tally tally_flags)
endforeach()

# The pairs' times must not depend on the build type, so they are always -O2 and never sanitized.
tally_glob(pairs pairs/*.c)
add_executable(bench_pairs ${pairs})
target_compile_options(bench_pairs PRIVATE -O2)
target_link_libraries(bench_pairs PRIVATE tally_warnings m)
