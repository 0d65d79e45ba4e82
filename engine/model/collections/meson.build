engine_sources += files('arrays.c', 'items.c', 'kinds.c', 'nodes.c', 'ranges.c', 'views.c')
