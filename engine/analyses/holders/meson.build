engine_sources += files('authors.c', 'contents.c', 'hoards.c', 'holders.c', 'labels.c', 'loads.c', 'makeup.c',
  'root_labels.c', 'steps.c', 'subscripts.c', 'tally.c')
