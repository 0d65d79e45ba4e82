engine_sources += files('anatomy.c', 'bytecode.c', 'census.c', 'classes.c', 'collections.c', 'explorer.c', 'flow.c',
  'frames.c', 'gaps.c', 'heap.c', 'instances.c', 'instructions.c', 'layout.c', 'memory.c', 'objects.c', 'processor.c',
  'roots.c', 'runtime.c', 'slots.c', 'strings.c', 'threads.c', 'walker.c')
