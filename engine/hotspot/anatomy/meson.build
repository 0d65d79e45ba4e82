engine_sources += files('constants.c', 'description_slots.c', 'dialect.c', 'klass_slots.c', 'methods.c', 'walk.c')
