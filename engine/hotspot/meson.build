engine_sources += files('archive_file.c', 'areas.c', 'attach.c', 'cds.c', 'classes.c', 'exhaustion.c', 'facts.c',
  'fields.c', 'flags.c', 'library_image.c', 'limits.c', 'loaders.c', 'releases.c', 'structs.c', 'values.c')
subdir('ports')
subdir('records')
