engine_sources += files('class_tree.c', 'footprint.c', 'listing.c', 'method_search.c')
