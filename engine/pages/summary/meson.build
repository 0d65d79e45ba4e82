engine_sources += files('baseline.c', 'cause.c', 'contention.c', 'dump.c', 'findings.c', 'heap_file.c', 'state.c', 'summary.c')
