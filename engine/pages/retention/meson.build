engine_sources += files('chart.c', 'check.c', 'dominators.c', 'export.c', 'growth.c', 'histogram.c', 'holders.c',
  'leaks.c', 'loaders.c', 'merged_paths.c', 'path.c', 'referrers.c', 'roots.c', 'waste.c')
