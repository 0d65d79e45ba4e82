engine_sources += files('entry_values.c', 'frame_size.c', 'locals.c', 'locations.c', 'pieces.c', 'text.c')
