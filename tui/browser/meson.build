browser_dependencies = [engine_dependencies, dependency('ncursesw'), dependency('inih')]
browser_archive = static_library('corewalk-browser',
    'actions.c', 'answers.c', 'browser.c', 'canvas.c', 'clipboard.c', 'columns.c', 'command_task.c', 'completion.c',
    'explainer.c', 'full_row.c', 'help.c', 'hex_pane.c', 'ini_file.c', 'input.c', 'inspector_pane.c', 'keys.c',
    'layout.c', 'line_editor.c', 'lines.c', 'list_pane.c', 'map_pane.c', 'page_kinds.c', 'painter.c', 'pane.c',
    'paragraph.c', 'preview_pane.c', 'prompt.c', 'row_pattern.c', 'row_scan.c',
    'screen.c', 'settings.c', 'shorten.c', 'sorter.c', 'state.c',
    'status.c', 'tasks.c', 'terminal.c', 'theme.c', 'trail.c', 'tree_pane.c', 'view.c', 'view_draw.c', 'view_tasks.c',
    'view_work.c',
    'chart_keys.c', 'chart_view.c', 'colours.c', 'map_asking.c', 'map_cells.c', 'map_grid.c', 'map_keys.c',
    'map_legend.c', 'map_shades.c',
    themes_header,
    include_directories: [engine_include, tui_include, themes_include],
    dependencies: browser_dependencies)
browser = declare_dependency(link_with: browser_archive, include_directories: tui_include,
  dependencies: browser_dependencies)
