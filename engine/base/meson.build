engine_sources += files('version.c')
