engine_sources += files('collections.c', 'contents.c', 'duplicates.c', 'holders.c', 'tallies.c', 'waste.c')
