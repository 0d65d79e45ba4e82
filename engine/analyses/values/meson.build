engine_sources += files('preview.c', 'value.c')
