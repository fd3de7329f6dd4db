foreach name : ['planner', 'coverage']
  test(name, executable('test-' + name, name + '.c', dependencies: test_dep), suite: 'unit')
endforeach
