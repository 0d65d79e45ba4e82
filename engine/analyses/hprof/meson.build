engine_sources += files('hprof.c')
