engine_sources += files('list.c', 'pointer.c', 'render.c', 'values.c')
