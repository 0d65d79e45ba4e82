engine_sources += files('check.c', 'dominators.c', 'idoms.c', 'kept_tree.c', 'leaks.c', 'merged_paths.c',
  'path_steps.c', 'paths.c', 'referrers.c', 'retained.c', 'retained_groups.c', 'reverse.c', 'root_order.c', 'together.c',
  'unseen.c', 'wholeness.c')
