engine_sources += files('cause.c', 'dump.c', 'findings.c', 'heap_file.c', 'summary.c')
