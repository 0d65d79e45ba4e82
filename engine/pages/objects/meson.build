engine_sources += files('classes.c', 'facts.c', 'fields.c', 'object.c', 'regions.c', 'tree.c')
