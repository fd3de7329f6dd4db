# Every C block of these pages is a whole program, which must succeed on every platform.
extract = find_program('extract.sh')
foreach name, page : {'readme': '../../README.md', 'guide': '../../docs/guide.md'}
  foreach number : range(1, fs.read(page).split('```c\n').length())
    program = '@0@-@1@'.format(name, number)
    source = custom_target(
      input: page,
      output: program + '.c',
      command: [extract, '@INPUT@', number.to_string()],
      capture: true,
    )
    example_runs += {
      'name': program,
      'program': executable(program, source, dependencies: yoke_dep),
      'args': [],
    }
  endforeach
endforeach
