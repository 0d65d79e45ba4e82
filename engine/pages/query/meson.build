engine_sources += files('catalogue.c', 'query.c', 'terms.c')
