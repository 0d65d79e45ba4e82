engine_sources += files('assertion.c', 'cause.c', 'code_names.c', 'compiled.c', 'compiled_slots.c', 'continuations.c', 'edges.c', 'interpreted.c',
  'maps.c', 'metadata.c', 'object_lists.c', 'ports.c', 'roots.c', 'running.c', 'stack.c', 'states.c', 'threads.c', 'traces.c',
  'transitions.c')
