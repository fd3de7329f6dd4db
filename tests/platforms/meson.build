if_device = executable('if-device', 'if_device.c', dependencies: yoke_dep)
foreach backend : backend_names
  platform = {'backend': backend, 'depends': []}
  env = common_env + {'YOKE_BACKEND': backend}
  if backend == 'cpu'
    foreach count, devices : {'1': '1 device', '3': '3 devices'}
      platforms += platform + {
        'name': 'cpu x' + count,
        'description': 'the CPU through PoCL, as ' + devices,
        'env': env + {'YOKE_CPU_DEVICES': count},
        'runner': [],
      }
    endforeach
  # Real drivers do not start under a sanitizer.
  elif get_option('b_sanitize') == 'none'
    platforms += platform + {
      'name': backend + ' hardware',
      'description': 'a real GPU',
      'env': env,
      'runner': [if_device],
    }
  endif
endforeach

env_program = find_program('env')
report_fields = []
foreach platform : platforms
  foreach run : example_runs + {'name': 'conformance', 'program': conformance, 'args': []}
    test(
      '@0@ on @1@'.format(run['name'], platform['name']),
      env_program,
      args: platform['runner'] + [run['program']] + run['args'],
      env: platform['env'],
      depends: platform['depends'],
      suite: platform['backend'],
      # The longest start first.
      priority: run['name'] == 'conformance' ? 1 : 0,
      timeout: 900,
    )
  endforeach
  report_fields += [
    platform['backend'],
    platform['name'],
    platform.get('description', platform['name']),
  ]
endforeach

# For the report of ./dev test.
configure_file(
  output: 'platforms.txt',
  command: ['printf', '%s\t%s\t%s\n', report_fields],
  capture: true,
)
