engine_sources += files('groups.c', 'names.c', 'verdict.c', 'waits.c')
