mpi = dependency('mpi', language: 'c', include_type: 'system', required: false)
if mpi.found()
  poisson_mpi = executable(
    'poisson-mpi',
    ['main.c', '../poisson/solver.c', embed_text.process('../poisson/poisson.kernel')],
    dependencies: [yoke_dep, mpi, libm],
  )
endif
