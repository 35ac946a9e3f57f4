# Each NAME.c is a program that a benchmark runs.
tally_glob(programs *.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE tally::tally tally_flags)
endforeach()
