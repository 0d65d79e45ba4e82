engine_sources += files('class.c')
