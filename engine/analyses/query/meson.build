engine_sources += files('class_table.c', 'completion.c', 'function_tables.c', 'functions.c', 'grouping.c',
  'listed_tables.c', 'matching.c', 'mistakes.c', 'object_tables.c', 'passing.c', 'paths.c', 'query.c', 'rows.c',
  'sqlite.c', 'tables.c', 'terms.c', 'tokens.c')
