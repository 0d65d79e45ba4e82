engine_sources += files('type.c', 'types.c')
