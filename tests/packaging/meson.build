# The two optional headers are tested on every platform, as the examples are.
if add_languages('cpp', native: false, required: false)
  program = executable('cpp-test', 'cpp_test.cpp', dependencies: test_dep)
  example_runs += {'name': 'yoke.hpp', 'program': program, 'args': []}
else
  warning('skipped: yoke.hpp: there is no C++ compiler')
endif

dlpack_includes = vendor_dir / 'dlpack/include'
if fs.is_dir(dlpack_includes)
  program = executable(
    'dlpack-test',
    'dlpack_test.c',
    c_args: ['-isystem', dlpack_includes],
    dependencies: test_dep,
  )
  example_runs += {'name': 'dlpack.h', 'program': program, 'args': []}
else
  warning('skipped: dlpack.h: DLPack\'s header is not in ' + dlpack_includes)
endif

if get_option('default_library') != 'both' or 'cpu' not in backend_names
  warning('skipped: packaging: its tests need both kinds of library, and the cpu backend')
  subdir_done()
endif

# `check` builds these itself. As targets they are in the compilation database, for clang-tidy.
foreach source : ['arguments.c', 'grown.c', 'consumer/main.c']
  executable(fs.stem(source), source, dependencies: yoke_dep, build_by_default: false)
endforeach

foreach case, behaviour : {
  'pkg_config': 'a program builds with pkg-config, shared and static',
  'cmake': 'a program builds with CMake from a moved prefix, shared and static',
  'programs': 'the installed programs start from a moved prefix',
  'tarball': 'a program builds from the tarball',
  'subproject': 'a program builds with yoke as a subproject, shared and static',
  'growth': 'programs and libraries run together when their structs differ in size',
  'headers': 'each installed header compiles alone',
  'arguments': 'YOKE_ARGS describes values alike in C and C++',
  'misuse': 'yoke.hpp rejects misuse at compile time',
  'exports': 'exports match the list and the headers',
  'load_time': 'loading the library needs only libc and runs nothing',
}
  test(
    behaviour,
    find_program('check'),
    args: [
      case,
      meson.project_source_root(),
      meson.project_build_root(),
      meson.project_version(),
      dlpack_includes,
    ],
    env: common_env,
    depends: [
      libyoke.get_shared_lib(),
      libyoke.get_static_lib(),
      get_variable('yoke_tool', []),
      get_option('tests').enabled() ? conformance : [],
    ],
    suite: 'packaging',
    timeout: 600,
  )
endforeach
