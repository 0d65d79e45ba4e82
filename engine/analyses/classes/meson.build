engine_sources += files('class_tree.c', 'listing.c')
