engine_sources += files('classes.c', 'labels.c', 'listing.c', 'objects.c', 'outline.c', 'records.c', 'roots.c',
  'sizes.c', 'source.c', 'survey.c', 'threads.c')
