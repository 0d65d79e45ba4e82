engine_sources += files('classes.c', 'elements.c', 'facts.c', 'fields.c', 'instances.c', 'object.c', 'regions.c',
  'tree.c', 'unnamed.c')
