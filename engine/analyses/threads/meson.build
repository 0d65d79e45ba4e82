engine_sources += files('waits.c')
