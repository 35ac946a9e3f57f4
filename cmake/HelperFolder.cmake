# A program linked with the static library has no file of ours to find the helpers from. So the
# archive holds their folder, in a section of its own (see src/base/helper_path.c).
#
# tally_set_helper_folder(OBJCOPY FILE FOLDER), or as a script: -DOBJCOPY= -DFILE= -DFOLDER=
function(tally_set_helper_folder objcopy file folder)
  execute_process(COMMAND printf "%s\\0" "${folder}" OUTPUT_FILE "${file}.folder"
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${objcopy}" "--update-section=.tally_helpers=${file}.folder" "${file}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE "${file}.folder")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  tally_set_helper_folder("${OBJCOPY}" "${FILE}" "${FOLDER}")
endif()
