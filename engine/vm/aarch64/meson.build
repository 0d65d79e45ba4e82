engine_sources += files('processor.c')
