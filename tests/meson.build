cmocka = dependency('cmocka', required: get_option('tests'), allow_fallback: true)
if not cmocka.found()
  subdir_done()
endif

fs = import('fs')
vendor_dir = meson.project_source_root() / get_option('vendor_dir')

# For tests of the public interface.
test_dep = declare_dependency(
  dependencies: [yoke_dep, cmocka, threads, libm],
  include_directories: include_directories('.'),
)
# For tests that reach inside the library.
internal_test_dep = declare_dependency(
  link_with: get_option('default_library') == 'both' ? libyoke.get_static_lib() : libyoke,
  dependencies: [cmocka, libm, yoke_dependencies],
  include_directories: [public_includes, private_includes, include_directories('.')],
)

# Keeps tests out of the user's kernel cache.
common_env = {'YOKE_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'}

# What the conformance suite and the examples run on. `runner` goes before the program.
platforms = []
if 'cpu' in backend_names
  foreach devices : ['1', '3']
    platforms += {
      'name': 'cpu x' + devices,
      'backend': 'cpu',
      'env': common_env + {'YOKE_BACKEND': 'cpu', 'YOKE_CPU_DEVICES': devices},
      'depends': [],
      'runner': [],
    }
  endforeach
endif

foreach folder : [
  'drivers',
  'forwarder',
  'abi/cuda_like',
  'abi/level_zero',
  'unit/core',
  'unit/modules',
  'unit/planning',
  'unit/cuda_like',
  'unit/level_zero',
  'unit/cpu',
  'conformance',
  'compilers',
  'packaging',
]
  subdir(folder)
endforeach

env_program = find_program('env')
foreach platform : platforms
  foreach run : example_runs + {'name': 'conformance', 'program': conformance, 'args': []}
    test(
      '@0@ on @1@'.format(run['name'], platform['name']),
      env_program,
      args: platform['runner'] + [run['program']] + run['args'],
      env: platform['env'],
      depends: platform['depends'],
      suite: platform['backend'],
      timeout: 900,
    )
  endforeach
endforeach
