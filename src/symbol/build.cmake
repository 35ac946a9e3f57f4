# libiberty, binutils' demanglers, comes only as a static library and without a pkg-config file.
find_path(LIBIBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(LIBIBERTY_LIBRARY iberty REQUIRED)
target_include_directories(tally_analysis SYSTEM PRIVATE ${LIBIBERTY_INCLUDE_DIR})
target_link_libraries(tally_analysis PUBLIC ${LIBIBERTY_LIBRARY})

# Not every release of libdeflate has a pkg-config file. By its bare name, it can link statically.
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
target_include_directories(tally_analysis SYSTEM PRIVATE ${LIBDEFLATE_INCLUDE_DIR})
target_link_libraries(tally_analysis PUBLIC deflate)

# Without Zydis, `annotate` shows source lines alone.
find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
find_library(ZYDIS_LIBRARY Zydis)
if(ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY AND NOT CMAKE_CROSSCOMPILING
   AND (NOT TALLY_STATIC OR ZYDIS_LIBRARY MATCHES "\\.a$"))
  target_include_directories(tally_analysis SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
  target_link_libraries(tally_analysis PUBLIC ${ZYDIS_LIBRARY})
else()
  target_compile_definitions(tally_analysis PRIVATE TALLY_WITHOUT_ZYDIS)
endif()
