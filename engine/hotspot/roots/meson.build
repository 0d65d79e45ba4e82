engine_sources += files('classes.c', 'code.c', 'globals.c', 'roots.c', 'storages.c', 'threads.c')
