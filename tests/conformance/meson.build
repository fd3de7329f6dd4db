conformance_sources = files('main.c')
foreach folder : ['core', 'dialect', 'modules', 'planning', 'graphs']
  subdir(folder)
endforeach
conformance = executable('yoke-conformance', conformance_sources, dependencies: test_dep)
