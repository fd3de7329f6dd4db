poisson = executable(
  'poisson',
  ['main.c', 'solver.c', embed_text.process('poisson.kernel')],
  dependencies: [yoke_dep, libm],
)
example_runs += {'name': 'poisson', 'program': poisson, 'args': ['32']}
