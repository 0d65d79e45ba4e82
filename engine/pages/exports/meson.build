engine_sources += files('bytes.c', 'class.c', 'offer.c')
