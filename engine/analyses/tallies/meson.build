engine_sources += files('histogram.c', 'totals.c')
