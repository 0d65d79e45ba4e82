engine_sources += files('aliases.c', 'arguments.c', 'cells.c', 'command.c', 'complete.c', 'format.c', 'format_text.c',
  'heap_files.c', 'help.c', 'links.c', 'marks.c', 'outputs.c', 'page.c', 'public.c', 'row.c', 'sections.c', 'usage.c',
  'width.c', 'words.c')
subdir('exports')
