engine_sources += files('totals.c')
