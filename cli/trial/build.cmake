# What compare and check share. In the archive, it reaches only the programs that call it.
tally_glob(trial_sources trial/*.c)
target_sources(tally_cli PRIVATE ${trial_sources})
