conformance_sources = files('main.c', 'options.c')
foreach folder : ['core', 'dialect', 'modules', 'planning', 'graphs']
  subdir(folder)
endforeach

# It carries its kernels, so it can be installed and run on any machine: ask with -Dtests=enabled.
conformance = executable(
  'yoke-conformance',
  conformance_sources,
  dependencies: test_dep,
  install: get_option('tests').enabled(),
  install_rpath: program_rpath,
  install_tag: 'tests',
)
