engine_sources += files('cause.c', 'compiled.c', 'metadata.c', 'roots.c', 'stack.c', 'threads.c')
