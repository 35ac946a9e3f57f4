target_sources(compare_statistics_test PRIVATE ${PROJECT_SOURCE_DIR}/cli/compare/statistics.c)
