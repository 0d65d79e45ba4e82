engine_sources += files('lookup.c')
