engine_sources += files('cause.c', 'code.c', 'compiled.c', 'roots.c', 'stack.c', 'threads.c')
