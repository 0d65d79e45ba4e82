engine_sources += files('accounts.c', 'anatomy.c', 'bytecode.c', 'census.c', 'explorer.c', 'extents.c', 'flow.c', 'frame_maps.c',
  'frame_patterns.c', 'frames.c', 'gaps.c', 'heap.c', 'instructions.c', 'landmarks.c', 'limits.c', 'lookahead.c', 'object_source.c', 'objects.c',
  'operands.c', 'processor.c', 'records.c', 'runtime.c', 'slot_list.c', 'slot_order.c', 'source.c',
  'upheaval.c', 'walk_ahead.c', 'walker.c')
subdir('aarch64')
subdir('ppc64')
subdir('s390x')
subdir('x86')
subdir('classfile')
