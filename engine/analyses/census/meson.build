engine_sources += files('census.c', 'instances.c')
