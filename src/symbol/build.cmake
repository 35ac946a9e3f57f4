# libiberty, binutils' demanglers, comes only as a static library and without a pkg-config file.
find_path(LIBIBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(LIBIBERTY_LIBRARY iberty REQUIRED)
target_include_directories(tally_analysis SYSTEM PRIVATE ${LIBIBERTY_INCLUDE_DIR})
target_link_libraries(tally_analysis PUBLIC ${LIBIBERTY_LIBRARY})
