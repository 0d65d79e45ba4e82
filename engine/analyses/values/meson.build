engine_sources += files('preview.c')
