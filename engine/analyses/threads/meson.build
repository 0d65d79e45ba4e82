engine_sources += files('groups.c', 'names.c', 'waits.c')
