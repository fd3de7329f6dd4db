# Like any backend's, its slots have parameters that it does not need.
paper = static_library('paper', 'paper.c', c_args: '-Wno-unused-parameter', dependencies: test_dep)
paper_dep = declare_dependency(link_with: paper, dependencies: [test_dep, dl, xxhash])
paper_compiler = shared_module('paper_compiler', 'paper_compiler.c')

foreach name : ['module', 'source', 'image_set', 'cache']
  test(
    name.replace('_', ' '),
    executable(
      name + '_test',
      name + '_test.c',
      c_args: [
        '-DPAPER_COMPILER="@0@"'.format(paper_compiler.full_path()),
        '-DVERSION_1_SET="@0@"'.format(meson.current_source_dir() / 'version_1.images'),
      ],
      dependencies: paper_dep,
    ),
    env: common_env,
    depends: paper_compiler,
    suite: 'unit',
    timeout: 120,
  )
endforeach

if is_variable('yoke_tool') and 'cpu' in backend_names
  test(
    'yoke compile',
    find_program('command_test.sh'),
    args: [yoke_tool, 'cpu', cc.cmd_array()],
    env: common_env,
    suite: 'unit',
    timeout: 120,
  )
endif
