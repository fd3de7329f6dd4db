foreach name : ['planner', 'coverage']
  test(name, executable('test-' + name, name + '.c', dependencies: test_dep), suite: 'unit')
endforeach

if is_variable('yoke_tool')
  test(
    'tool',
    executable('test-tool', 'tool.c', dependencies: [test_dep, jansson]),
    args: [yoke_tool, files('limits/version-1.json')],
    suite: 'unit',
  )
endif
