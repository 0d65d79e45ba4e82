engine_sources += files('constants.c', 'methods.c', 'ram_class.c', 'rom_class.c', 'rom_methods.c')
