# `scripts/static` links this from the same objects as the ordinary program. The files here stand in for what that one
# finds on the machine; the linker's --wrap sends the calls to them.
wrapped = [
  'dlopen', 'dlsym', 'dlclose', 'dlerror',
  'newterm',
  'setlocale', 'nl_langinfo', 'mbrtowc', 'mbtowc', 'mblen', 'wcrtomb', 'wcwidth', 'iswprint', 'towlower',
]
static_libraries = [
  '-larchive', '-lnettle', '-lacl', '-llzma', '-lzstd', '-llz4', '-lbz2', '-ldwarf', '-lelf', '-liberty', '-ljansson',
  '-lgmp', '-lxxhash', '-lsqlite3', '-lcapstone', '-lncursesw', '-ltinfo', '-linih', '-lunistring', '-lz', '-lm',
]

terminals_header = custom_target('terminals', output: 'built_in_terminals.h', capture: true,
  command: [files('describe-terminals'), 'xterm-256color', 'xterm', 'tmux-256color', 'tmux', 'screen-256color', 'screen',
    'screen.xterm-256color', 'rxvt-unicode-256color', 'linux', 'vt220', 'vt100', 'ansi', 'dumb'],
  build_by_default: false)

static_objects = []
foreach archive : [engine_archive, browser_archive, cli]
  static_objects += archive.extract_all_objects(recursive: false)
endforeach
static_headers = []
foreach library : browser_dependencies
  static_headers += declare_dependency(dependencies: library).partial_dependency(compile_args: true, includes: true)
endforeach

executable('corewalk-static', 'libraries.c', 'terminals.c', 'utf8.c', terminals_header,
  objects: static_objects,
  include_directories: engine_include,
  dependencies: static_headers,
  link_args: ['-static', '-pthread', '-Wl,--wrap=' + ',--wrap='.join(wrapped), static_libraries],
  build_by_default: false)
