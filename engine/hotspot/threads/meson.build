engine_sources += files('cause.c', 'code.c', 'compiled.c', 'monitors.c', 'roots.c', 'stack.c', 'threads.c')
