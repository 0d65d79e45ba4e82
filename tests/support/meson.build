support = declare_dependency(
  link_with: static_library('test-support', 'places.c', 'tables.c',
    include_directories: [engine_include, include_directories('..')],
    dependencies: cmocka),
  include_directories: include_directories('..'),
  dependencies: [engine, cmocka])
