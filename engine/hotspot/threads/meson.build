engine_sources += files('cause.c', 'code.c', 'code_names.c', 'code_tables.c', 'fatal_error.c', 'compiled.c', 'interpreted.c', 'locks.c', 'monitors.c',
  'frame.c', 'running.c', 'scope_values.c', 'stack.c', 'threads.c', 'traces.c', 'unpacking.c')
