engine_sources += files('groups.c', 'loader_leaks.c', 'pins.c', 'roster.c', 'shares.c')
