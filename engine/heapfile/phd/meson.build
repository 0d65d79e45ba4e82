engine_sources += files('classes.c', 'labels.c', 'layout.c', 'objects.c', 'recovery.c', 'roots.c', 'source.c',
  'survey.c')
