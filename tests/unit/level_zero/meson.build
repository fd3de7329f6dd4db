if 'level_zero' not in backend_names
  subdir_done()
endif

compiler_test = executable('level-zero-compiler', 'compiler.c', dependencies: internal_test_dep)
foreach name, programs : {
  'ocloc': ['ocloc'],
  'clang': ['clang-15', 'llvm-spirv-15'],
  'no compiler': [],
}
  test('SPIR-V with ' + name, compiler_test, args: programs, suite: 'level_zero', timeout: 120)
endforeach

loader_test = executable('level-zero-loader', 'loader.c', dependencies: internal_test_dep)
test(
  'level_zero with an old loader',
  loader_test,
  args: 'old',
  env: {'YOKE_BACKEND': 'level_zero', 'LD_LIBRARY_PATH': meson.current_build_dir()},
  depends: shared_library('ze_loader', 'old_loader.c', soversion: '1'),
  suite: 'level_zero',
)

# Where the face is missing, its own folder reports the skip.
if not is_variable('level_zero_platform')
  subdir_done()
endif

# The loader opens real drivers with RTLD_DEEPBIND, which sanitizers refuse.
if get_option('b_sanitize') == 'none'
  test(
    'level_zero with the real loader and no GPU',
    loader_test,
    args: 'real',
    # The mask hides a GPU that the machine may have.
    env: {
      'YOKE_BACKEND': 'level_zero',
      'LD_LIBRARY_PATH': level_zero_dir / 'lib',
      'ZE_AFFINITY_MASK': '999',
    },
    suite: 'level_zero',
  )
endif

host_test = executable(
  'level-zero-host',
  'host.c',
  dependencies: [internal_test_dep, sim_dep, level_zero_headers],
  link_args: [level_zero_dir / 'lib/libze_loader.so.1', '-Wl,--allow-shlib-undefined'],
  export_dynamic: true,
)
stress_test = executable('level-zero-stress', 'stress.c', dependencies: [test_dep, sim_dep])

test(
  'level_zero with a driver that cannot signal',
  stress_test,
  args: 'unsignalled',
  env: level_zero_platform['env'] + {'YOKE_SIM_INTEL': 'pvc fail=zeEventHostSignal'},
  depends: level_zero_face,
  suite: 'level_zero',
)

# The old one keeps no order, and has neither the newer start-up nor the extensions.
foreach age, settings : {
  'a current': 'npu pvc pvc',
  'an old': 'npu pvc pvc version=26241 lack=@(zeInitDrivers|zex*)',
}
  face_env = level_zero_platform['env'] + {'YOKE_SIM_INTEL': settings}
  test(
    'level_zero beside a host, on @0@ driver'.format(age),
    find_program(level_zero_platform['runner']),
    args: host_test,
    env: face_env + {'ZEL_ENABLE_EVENTS_CHECKER': '1'},
    depends: level_zero_face,
    suite: 'level_zero',
    timeout: 300,
  )
  test(
    'level_zero under stress, on @0@ driver'.format(age),
    stress_test,
    args: age == 'an old' ? 'a_million*' : [],
    env: face_env,
    depends: level_zero_face,
    suite: 'level_zero',
    timeout: 300,
  )
endforeach
