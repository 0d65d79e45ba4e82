engine_sources += files('bytes.c', 'containers.c', 'contents.c', 'glance.c', 'keys.c', 'numbers.c', 'places.c',
  'preview.c', 'readers.c', 'reals.c', 'speller.c', 'throwable_groups.c', 'throwables.c', 'times.c', 'traces.c',
  'value.c')
