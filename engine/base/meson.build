engine_sources += files('damage.c', 'escape.c', 'fault.c', 'figures.c', 'files.c', 'flat.c', 'job.c', 'memory.c',
  'names.c', 'store.c', 'table.c', 'text.c', 'version.c')
