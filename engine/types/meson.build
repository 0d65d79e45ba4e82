engine_sources += files('builder.c', 'type.c', 'types.c')
