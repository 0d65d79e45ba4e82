engine_sources += files('class_slots.c', 'constants.c', 'methods.c')
