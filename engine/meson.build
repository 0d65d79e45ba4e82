engine_sources = []
engine_arguments = []
engine_dependencies = [
  dependency('threads'),
  dependency('libelf'),
  dependency('libarchive'),
  dependency('jansson'),
  dependency('zlib'),
  dependency('libxxhash'),
  cc.find_library('m'),
]

# From the lowest layer to the highest.
foreach folder : [
  'base', 'dump', 'types', 'pointers', 'model', 'vm', 'native',
  'openj9', 'openj9/anatomy', 'openj9/extents', 'openj9/threads', 'hotspot', 'hotspot/anatomy', 'hotspot/threads',
  'hotspot/heap', 'hotspot/roots',
  'heapfile', 'heapfile/hprof',
  'analyses/values', 'analyses/threads', 'analyses/graph', 'analyses/hprof', 'analyses/whatis',
  'analyses/map', 'analyses/expressions', 'analyses/tallies', 'analyses/classes', 'session',
  'pages', 'pages/memory', 'pages/objects', 'pages/anatomy', 'pages/threads', 'pages/summary',
  'pages/retention', 'pages/native',
]
  subdir(folder)
endforeach

engine_include = include_directories('.')
# The program and the tests use the engine's inner headers; the shared library exports only corewalk.h.
engine_archive = static_library('corewalk-engine', engine_sources,
  include_directories: engine_include,
  c_args: engine_arguments,
  dependencies: engine_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true)
engine = declare_dependency(
  link_whole: engine_archive,
  include_directories: engine_include,
  dependencies: engine_dependencies)

libcorewalk = shared_library('corewalk',
  link_whole: engine_archive,
  link_args: '-Wl,--exclude-libs,libiberty.a',
  dependencies: engine_dependencies,
  soversion: 0,
  install: true)
install_headers('corewalk.h')
import('pkgconfig').generate(libcorewalk, description: 'Reads OpenJ9, HotSpot and native core dumps')
