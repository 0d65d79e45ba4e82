engine_sources += files('alloc.c', 'clock.c', 'damage.c', 'escape.c', 'fault.c', 'figures.c', 'file_places.c', 'files.c', 'flat.c',
  'job.c', 'memo.c', 'names.c', 'shares.c', 'store.c', 'svg.c', 'table.c', 'text.c', 'version.c')
