if 'cpu' not in backend_names
  subdir_done()
endif

cpu_env = common_env + {'YOKE_BACKEND': 'cpu', 'YOKE_CPU_DEVICES': '3'}
foreach name : ['compiler', 'device', 'process']
  program = executable('cpu-' + name, name + '.c', dependencies: internal_test_dep)
  test('cpu ' + name, program, env: cpu_env, suite: 'cpu', timeout: 300)
endforeach
