engine_sources += files('classes.c', 'code.c', 'globals.c', 'relocations.c', 'roots.c', 'storages.c', 'threads.c')
