project('cmocka', 'c', version: '1.1.8', license: 'Apache-2.0')

# What every Linux C library has.
features = []
foreach feature : [
  'CLOCK_REALTIME',
  'GCC_THREAD_LOCAL_STORAGE',
  'INTTYPES_H',
  'MALLOC_H',
  'SIGLONGJMP',
  'SIGNAL_H',
  'STRINGS_H',
  'STRSIGNAL',
  'STRUCT_TIMESPEC',
]
  features += '-DHAVE_' + feature
endforeach

includes = include_directories('include', is_system: true)
cmocka = static_library(
  'cmocka',
  'src/cmocka.c',
  c_args: features,
  include_directories: includes,
  override_options: ['c_std=gnu11', 'warning_level=0', 'werror=false'],
)
meson.override_dependency(
  'cmocka',
  declare_dependency(link_with: cmocka, include_directories: includes),
)
