engine_sources += files('runtime.c')
