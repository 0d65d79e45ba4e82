engine_sources += files('adding_up.c', 'check.c', 'children.c', 'dominators.c', 'idoms.c', 'inputs.c',
  'kept_answer.c', 'kept_leaks.c', 'kept_tree.c', 'late_edges.c', 'leaks.c', 'link_reading.c', 'links.c',
  'merged_paths.c', 'path_steps.c', 'paths.c', 'referrers.c', 'retained.c', 'retained_groups.c', 'reverse.c',
  'root_order.c', 'search.c', 'sharers.c', 'sieve.c', 'sizes.c', 'together.c', 'top_level.c', 'unseen.c', 'wholeness.c')
