browser_dependencies = [engine_dependencies, dependency('ncursesw'), dependency('inih')]
browser = declare_dependency(
  link_with: static_library('corewalk-browser',
    'actions.c', 'browser.c', 'canvas.c', 'help.c', 'hex_pane.c', 'keys.c', 'map_pane.c', 'prompt.c', 'screen.c',
    'settings.c', 'sorter.c', 'state.c', 'tasks.c', 'terminal.c', 'theme.c', 'trail.c', 'view.c', 'view_draw.c',
    themes_header,
    include_directories: [engine_include, tui_include, themes_include],
    dependencies: browser_dependencies),
  include_directories: tui_include,
  dependencies: browser_dependencies)
