jansson = dependency('jansson', required: get_option('tool'))
if not jansson.found()
  subdir_done()
endif

tool_sources = files('main.c')
subdir('compile')

yoke_tool = executable('yoke', tool_sources, dependencies: [yoke_dep, jansson], install: true)
meson.override_find_program('yoke', yoke_tool)
