engine_sources += files('cause.c', 'dump.c', 'findings.c', 'heap_file.c', 'state.c', 'summary.c')
