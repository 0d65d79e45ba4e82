engine_sources += files('constants.c', 'description_slots.c', 'dialect.c', 'klass_slots.c', 'methods.c', 'rebuild.c',
  'rebuild_attributes.c', 'rebuild_members.c', 'walk.c')
