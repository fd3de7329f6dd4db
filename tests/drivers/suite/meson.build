suite_dependencies = [sim_dep, cmocka, libm, yoke_dependencies]
suite_common = static_library(
  'driver-suite',
  files('devices.c', 'fixture.c', 'main.c', 'process.c', 'sweep.c'),
  embed_text.process('drivers.kernel'),
  c_args: '-DSHARED_YOKE="@0@"'.format(libyoke.full_path()),
  include_directories: public_includes,
  dependencies: suite_dependencies,
)

# A program for each face, since CUDA's and HIP's share a source. All have the library's own
# objects, so that the linker can wrap their allocations.
all_faces = {'env': {}, 'folders': [], 'depends': []}
foreach face : faces
  backend = face['backend']
  program = executable(
    'yoke-driver-tests-' + backend,
    backend == 'level_zero' ? [] : files('neighbours.c', backend + '.c'),
    objects: libyoke.extract_all_objects(recursive: true),
    link_whole: suite_common,
    c_args: face.get('c_args', []),
    include_directories: [public_includes, include_directories('..' / backend)],
    dependencies: suite_dependencies + heap_dep,
  )
  env = sim_env + face['env'] + {'YOKE_BACKEND': backend}
  runs = {'faults': ['devices', 'process'], 'failures': ['failures']}
  if backend != 'level_zero'
    runs += {'neighbours': ['neighbours', backend]}
  endif
  foreach name, groups : runs
    test(
      '@0@ on simulated @1@'.format(name, backend),
      program,
      args: groups,
      env: env + {'LD_LIBRARY_PATH': ':'.join(face['folders'])},
      depends: face['depends'] + libyoke,
      suite: backend,
      timeout: 600,
    )
  endforeach
  if backend == 'hip'
    test(
      'neighbours on simulated ROCm 6',
      program,
      args: ['neighbours', 'hip'],
      env: env + {'LD_LIBRARY_PATH': ':'.join(hip_6_folders)},
      depends: face['depends'],
      suite: backend,
      timeout: 600,
    )
  endif
  all_faces = {
    'env': all_faces['env'] + face['env'],
    'folders': all_faces['folders'] + face['folders'],
    'depends': all_faces['depends'] + face['depends'],
  }
endforeach

if faces.length() == 3
  test(
    'selection among simulated vendors',
    executable(
      'yoke-selection-tests',
      'selection.c',
      objects: libyoke.extract_all_objects(recursive: true),
      link_with: suite_common,
      include_directories: public_includes,
      dependencies: suite_dependencies,
    ),
    args: 'selection',
    env: sim_env + all_faces['env'] + {
      'YOKE_BACKEND': 'auto',
      'LD_LIBRARY_PATH': ':'.join(all_faces['folders']),
    },
    depends: all_faces['depends'],
    timeout: 600,
  )
endif
