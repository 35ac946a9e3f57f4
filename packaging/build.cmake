# What is installed beside the programs, for people and their shells.
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completions/tally.bash RENAME tally
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completions/tally.zsh RENAME _tally
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ ${PROJECT_SOURCE_DIR}/examples TYPE DOC
  PATTERN CMakeLists.txt EXCLUDE)
