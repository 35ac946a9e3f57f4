# stat record and stat report need more than libc.
tally_glob(stored_sources stat/stored/*.c)
target_sources(tally_full PRIVATE ${stored_sources})
