engine_sources += files('heap_file.c', 'index.c', 'object_layout.c')
