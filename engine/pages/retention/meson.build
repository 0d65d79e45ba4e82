engine_sources += files('check.c', 'dominators.c', 'export.c', 'histogram.c', 'holders.c', 'merged_paths.c')
