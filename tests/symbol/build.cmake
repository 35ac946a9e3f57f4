foreach(name symbolize unwind_self)
  add_executable(${name} symbol/${name}.c)
  target_link_libraries(${name} PRIVATE tally_analysis)
endforeach()
