sources_folder = '-DSOURCES_FOLDER="@0@"'.format(meson.current_build_dir() / 'sources')
face_sources = files(
  'calls.c',
  'capture.c',
  'graphs.c',
  'image.c',
  'launch.c',
  'memory.c',
  'modules.c',
  'streams.c',
)
compiler_front_sources = files('compiler.c', 'image.c')

# A compiler's front has the real one's name, so it cannot be linked to it by that name. It is
# linked to an empty library whose name is the real one's path.
alias_source = files('alias.c')
