engine_sources += files('class_walks.c', 'methods.c')
