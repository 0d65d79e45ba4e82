cli = static_library('corewalk-cli', 'batch.c', 'main.c', 'messages.c', 'options.c', 'progress.c',
  include_directories: [engine_include, include_directories('..')],
  dependencies: engine_dependencies)
