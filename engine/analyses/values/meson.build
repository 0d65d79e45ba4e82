engine_sources += files('collections.c', 'preview.c')
