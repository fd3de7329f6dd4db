# Each folder adds {'name', 'program', 'args'} for a short run, which is tested on every platform.
foreach example : ['poisson', 'tiled', 'decoder', 'mpi', 'outside_backend']
  subdir(example)
endforeach
