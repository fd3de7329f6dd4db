# Not a test: meson test --benchmark --verbose prints the counts on each simulated driver.
if cc.has_header('valgrind/callgrind.h')
  counted_calls = executable('counted-calls', 'calls.c', dependencies: yoke_dep)
  foreach platform : platforms
    if platform['name'].contains('hardware')
      continue
    endif
    benchmark(
      'instructions on ' + platform['name'],
      find_program('count.sh'),
      args: counted_calls,
      env: platform['env'],
      depends: platform['depends'],
      timeout: 600,
    )
  endforeach
endif
