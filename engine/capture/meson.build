engine_sources += files('capture.c', 'copy.c', 'core_file.c', 'mappings.c', 'notes.c', 'pages.c', 'pause.c', 'process.c',
  'refusal.c')
