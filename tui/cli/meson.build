cli = static_library('corewalk-cli', 'batch.c', 'cache.c', 'capture.c', 'main.c', 'messages.c', 'options.c', 'progress.c',
  include_directories: [engine_include, tui_include],
  dependencies: engine_dependencies)
