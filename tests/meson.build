cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found() or not fs.exists('support/meson.build')
  subdir_done()
endif
subdir('support')

test_environment = environment({
  'COREWALK': corewalk.full_path(),
  'COREWALK_SOURCE': meson.project_source_root(),
})

# Each folder names its cmocka programs, its shell scripts, and what else the programs need.
foreach folder : [
  'base', 'dump', 'types', 'native', 'openj9', 'hotspot', 'anatomy', 'threads', 'hotspot-threads', 'retention', 'pages',
  'cli', 'browser', 'damage', 'install',
]
  if not fs.exists(folder / 'meson.build')
    continue
  endif
  programs = []
  scripts = []
  helpers = []
  needs = []
  subdir(folder)
  foreach name : programs
    program = executable(folder + '-' + name, folder / name + '.c', helpers, dependencies: [support, needs])
    test(name, program, suite: folder, env: test_environment, depends: corewalk, timeout: 600)
  endforeach
  foreach name : scripts
    test(name, files(folder / name + '.sh'), suite: folder, env: test_environment, depends: corewalk, timeout: 600)
  endforeach
endforeach
