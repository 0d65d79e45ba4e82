engine_sources += files('class_names.c', 'classes.c', 'labels.c', 'listing.c', 'objects.c', 'outline.c', 'records.c',
  'roots.c', 'sizes.c', 'source.c', 'survey.c', 'threads.c')
