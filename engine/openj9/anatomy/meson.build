engine_sources += files('constants.c', 'debug_tables.c', 'dialect.c', 'methods.c', 'ram_class.c', 'rebuild.c',
  'rebuild_attributes.c', 'rebuild_blocks.c', 'rebuild_members.c', 'rom_class.c', 'rom_methods.c', 'rom_stack_maps.c',
  'rom_strings.c')
