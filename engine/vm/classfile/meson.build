engine_sources += files('class_file.c', 'code.c', 'pool.c', 'tables.c')
