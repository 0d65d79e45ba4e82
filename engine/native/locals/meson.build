engine_sources += files('entry_values.c', 'locals.c', 'locations.c', 'pieces.c', 'text.c')
