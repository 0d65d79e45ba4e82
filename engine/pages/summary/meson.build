engine_sources += files('cause.c', 'dump.c', 'findings.c', 'summary.c')
