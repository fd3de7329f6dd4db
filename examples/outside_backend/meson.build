# Outside this tree, begin with project('serial', 'c') and add -D_GNU_SOURCE.
serial_backend = shared_library(
  'yoke-serial',
  ['backend.c', 'compiler.c', 'launch.c', 'memory.c'],
  # A slot's parameters are fixed, needed or not.
  c_args: '-Wno-unused-parameter',
  dependencies: [dependency('yoke'), dependency('threads'), dependency('dl')],
  gnu_symbol_visibility: 'hidden',
)
executable('serial-demo', 'main.c', link_with: serial_backend, dependencies: dependency('yoke'))
