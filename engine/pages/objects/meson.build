engine_sources += files('classes.c', 'contents.c', 'elements.c', 'facts.c', 'fields.c', 'instances.c', 'object.c',
  'regions.c', 'string.c', 'throwables.c', 'tree.c', 'unnamed.c')
