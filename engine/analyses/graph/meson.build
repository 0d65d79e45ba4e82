engine_sources += files('check.c', 'children.c', 'dominators.c', 'idoms.c', 'kept_tree.c', 'late_edges.c', 'leaks.c',
  'link_reading.c', 'links.c', 'merged_paths.c', 'path_steps.c', 'paths.c', 'referrers.c', 'retained.c',
  'retained_groups.c', 'reverse.c', 'root_order.c', 'search.c', 'sizes.c', 'together.c', 'sieve.c', 'unseen.c', 'wholeness.c')
