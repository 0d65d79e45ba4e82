cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

support = declare_dependency(
  link_with: static_library('test-support', 'support/patient.c', 'support/places.c', 'support/tables.c',
    'support/what_if.c', 'support/made_hprof.c', 'support/made_phd.c',
    include_directories: engine_include,
    dependencies: cmocka),
  include_directories: include_directories('.'),
  dependencies: [engine, cmocka])

test_environment = environment({'COREWALK': corewalk.full_path(), 'COREWALK_SOURCE': meson.project_source_root()})

# The slowest come first.
foreach name : ['zoo', 'damage', 'openj9', 'anatomy', 'openj9_busy', 'openj9_threads', 'openj9_ports', 'openj9_releases',
  'hprof', 'phd', 'dominators', 'renaming', 'running', 'values', 'limits', 'reader']
  test(name, executable('test-' + name, 'engine' / name + '.c', dependencies: support),
    suite: 'engine', env: test_environment, timeout: 900)
endforeach

child = files('support/child.c', 'support/recording.c')
snapshot = executable('snapshot', 'support/snapshot.c', child)
keys = executable('keys', 'browser/keys.c', dependencies: [engine, browser])
test('arranging', executable('test-arranging', 'browser/arranging.c', dependencies: [support, browser]),
  suite: 'browser', env: test_environment, timeout: 900)
foreach name : ['browser/screens', 'cli/java_tools', 'cli/native', 'cli/libraries', 'cli/inputs', 'cli/commands', 'cli/project',
  'browser/terminal', 'cli/holders', 'cli/moving', 'cli/queries', 'cli/heap_dumps', 'cli/values', 'cli/redaction',
  'cli/hangs', 'cli/graph', 'cli/crowds', 'browser/settings', 'browser/layout', 'browser/pictures',
  'cli/class_files', 'cli/crashes', 'cli/waste', 'cli/shortages', 'cli/leaks', 'cli/growth', 'cli/malloc', 'cli/memory', 'cli/records', 'cli/locals',
  'cli/capture']
  test(fs.name(name), files(name + '.sh'), suite: fs.parent(name), env: test_environment, depends: [corewalk, keys, snapshot],
    timeout: 900)
endforeach

if get_option('fuzz')
  test('fuzz', files('fuzz/replay.sh'), suite: 'engine', env: test_environment, timeout: 900,
    depends: executable('fuzz-harness', 'fuzz/fuzz.c', dependencies: support, link_args: '-fsanitize=fuzzer'))
endif

test('referrers', executable('test-referrers', 'engine/referrers.c', dependencies: support),
  suite: 'engine', env: test_environment, timeout: 900)

executable('cancel', 'bench/cancel.c', dependencies: engine)
executable('measure', 'bench/measure.c', dependencies: cc.find_library('util', required: false))

test('every-instruction', files('cli/stepping.sh'), suite: 'cli', env: test_environment, timeout: 900,
  depends: [corewalk, executable('stepper', 'support/stepper.c', 'support/stepping.c', child)])
executable('replayer', 'support/replayer.c')

test('incidents', files('incidents'), args: '--quick', suite: 'cli', env: test_environment, timeout: 900,
  depends: [corewalk, keys])
