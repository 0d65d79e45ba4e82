engine_sources += files('arguments.c', 'cells.c', 'command.c', 'format.c', 'format_text.c', 'links.c', 'page.c',
  'public.c', 'row.c', 'words.c')
