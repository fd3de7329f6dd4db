jansson = dependency('jansson', version: '>= 2.13', required: get_option('tool'))
if not jansson.found()
  subdir_done()
endif

tool_sources = [files('check.c', 'info.c', 'main.c', 'saved_limits.c'), embed_text.process('cards.json')]
subdir('compile')

yoke_tool = executable(
  'yoke',
  tool_sources,
  dependencies: [yoke_dep, jansson],
  install: true,
  install_rpath: program_rpath,
)
meson.override_find_program('yoke', yoke_tool)
