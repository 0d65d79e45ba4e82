engine_sources = []
engine_arguments = []
engine_dependencies = [
  dependency('threads'),
  dependency('libelf'),
  dependency('libarchive'),
  dependency('jansson'),
  dependency('zlib'),
  dependency('gmp'),
  dependency('libxxhash'),
  # Loaded when the first query is run.
  dependency('sqlite3', version: '>=3.30').partial_dependency(compile_args: true, includes: true),
  # Loaded when code is first disassembled.
  dependency('capstone', version: '>=4').partial_dependency(compile_args: true, includes: true),
  cc.find_library('m'),
]

# From the lowest layer to the highest.
foreach folder : [
  'base', 'dump', 'capture', 'types', 'pointers', 'model', 'model/collections', 'vm', 'native',
  'openj9', 'openj9/anatomy', 'openj9/extents', 'openj9/threads', 'hotspot', 'hotspot/anatomy', 'hotspot/threads',
  'hotspot/heap', 'hotspot/roots', 'hotspot/memory',
  'heapfile', 'heapfile/hprof', 'heapfile/phd',
  'analyses/values', 'analyses/threads', 'analyses/graph', 'analyses/hprof', 'analyses/whatis', 'analyses/memory',
  'analyses/map', 'analyses/offheap', 'analyses/expressions', 'analyses/tallies', 'analyses/classes', 'analyses/holders', 'analyses/loaders',
  'analyses/limits', 'analyses/chart',
  'analyses/query', 'analyses/waste', 'analyses/growth', 'analyses/crash', 'analyses/verdict', 'session',
  'pages', 'pages/memory', 'pages/objects', 'pages/anatomy', 'pages/threads', 'pages/summary',
  'pages/retention', 'pages/query', 'pages/native',
]
  subdir(folder)
endforeach

engine_include = include_directories('.')
engine_archive = static_library('corewalk-engine', engine_sources,
  include_directories: engine_include,
  # Nothing replaces the library's functions from outside, so calls among them may be inlined.
  c_args: [engine_arguments, '-fno-semantic-interposition'],
  dependencies: engine_dependencies,
  pic: true)
engine = declare_dependency(
  link_whole: engine_archive,
  include_directories: engine_include,
  dependencies: engine_dependencies)

# The shared library exports the functions of the installed headers, and no others.
public_headers = find_program('../scripts/public-headers')
exports = custom_target('exports', output: 'exports.map', command: [public_headers, 'symbols', '@OUTPUT@'],
  depend_files: ['public-headers', 'corewalk.h', run_command(public_headers, 'list', check: true).stdout().split()])
libcorewalk = shared_library('corewalk',
  link_whole: engine_archive,
  link_args: ['-Wl,--version-script,' + exports.full_path(), '-Wl,-Bsymbolic-functions'],
  link_depends: exports,
  dependencies: engine_dependencies,
  soversion: 0,
  install: true)
install_headers('corewalk.h')
meson.add_install_script(public_headers, 'install', get_option('includedir'))
import('pkgconfig').generate(libcorewalk, description: 'Reads JVM core dumps and heap dumps')
